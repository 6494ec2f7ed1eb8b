import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Queries } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { holdEnvironments, holdOverdueEnds } from '../environments/store/holds.ts';

// Three signs tell of a restore, as no one sign shows every way to make one:
// - a dump is restored into new tables, so the database's identity changes;
// - a copy of the embedded Postgres's files is made of new files;
// - a database that is rewound in place has counted fewer checks than a server remembers in its data directory.

const IDENTITY = Prisma.sql`concat_ws('/', (SELECT system_identifier FROM pg_control_system()),
  (SELECT oid FROM pg_database WHERE datname = current_database()), 'installation'::regclass::oid)`;

export interface RestoreSettings {
  dataDir: string;
  /** Tells the embedded Postgres's files from a copy of them. */
  databaseFilesId?: string;
}

interface LastCheck {
  identity: string;
  checks: number;
}

/** Gives a function that holds the environments if the database has been restored since its last check. */
export async function watchForRestore(
  { db }: DatabaseContext,
  { dataDir, databaseFilesId }: RestoreSettings,
  log: Logger,
): Promise<() => Promise<void>> {
  const file = join(dataDir, 'last-check');
  const [identity = '', checks] = (await readFile(file, { encoding: 'utf8', flag: 'a+' })).split(' ');
  let last: LastCheck = { identity, checks: Number(checks) || 0 };

  async function check(): Promise<void> {
    last =
      (await countCheck(db.leases, last, databaseFilesId)) ??
      (await db.prisma.$transaction((tx) => adopt(tx, last, databaseFilesId, log)));
    // A full disk must not stop the sweep. The file only falls behind.
    await writeFile(`${file}.new`, `${last.identity} ${String(last.checks)}`)
      .then(() => rename(`${file}.new`, file))
      .catch((error: unknown) => {
        log.warn({ err: error }, 'could not write to the data directory');
      });
  }

  // The sweep and the scheduler each check before they act.
  let checking: Promise<void> | undefined;
  return () => (checking ??= check().finally(() => (checking = undefined)));
}

/** Undefined unless the database is the one that was checked last. */
async function countCheck(
  queries: Queries,
  last: LastCheck,
  filesId?: string,
): Promise<LastCheck | undefined> {
  const [row] = await queries.$queryRaw<LastCheck[]>`
    UPDATE installation SET checks = checks + 1
    WHERE identity = ${IDENTITY} AND files_id IS NOT DISTINCT FROM coalesce(${filesId ?? null}, files_id)
      AND (identity <> ${last.identity} OR checks >= ${last.checks})
    RETURNING identity, checks::float8`;
  return row;
}

async function adopt(
  tx: Queries,
  last: LastCheck,
  filesId: string | undefined,
  log: Logger,
): Promise<LastCheck> {
  const [{ isNew }] = await tx.$queryRaw<[{ isNew: boolean }]>`
    SELECT identity IS NULL AS "isNew" FROM installation FOR NO KEY UPDATE`;
  // Another process may have come first.
  const counted = await countCheck(tx, last, filesId);
  if (counted) return counted;

  // The first release stored no identity, so its backup looks like an upgrade unless this server has seen a later database.
  const mayBeUpgrade = isNew && last.identity === '';
  const held = await (mayBeUpgrade ? holdOverdueEnds(tx) : holdEnvironments(tx));
  if (held > 0) log.warn({ environments: held }, 'the database was restored: see GET /api/settings/restore');
  const [adopted] = await tx.$queryRaw<[LastCheck]>`
    UPDATE installation SET identity = ${IDENTITY}, files_id = coalesce(${filesId ?? null}, files_id),
      checks = greatest(checks, ${last.checks}) + 1
    RETURNING identity, checks::float8`;
  return adopted;
}
