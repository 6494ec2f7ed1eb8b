import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { startEmbeddedPostgres } from '../src/db/embedded/postgres.ts';
import { migrate } from '../src/db/migrate.ts';
import { diffAgainstSchema } from './schema-diff.ts';

const name = process.argv[2] ?? '';
if (!/^[a-z][a-z0-9_]*$/.test(name)) {
  console.error('Name the migration in snake_case: npm run migration -- add_labels');
  process.exit(2);
}

const sql = await findMissingSql();
if (sql === '') {
  console.log('The migrations already match prisma/schema.prisma.');
} else {
  const stamp = new Date().toISOString().replace(/\D/g, '').slice(0, 14);
  const directory = `prisma/migrations/${stamp}_${name}`;
  await mkdir(directory);
  await writeFile(`${directory}/migration.sql`, sql);
  console.log(`Wrote ${directory}/migration.sql`);
}

async function findMissingSql(): Promise<string> {
  const scratch = await mkdtemp(path.join(tmpdir(), 'grainyard-migration-'));
  const postgres = await startEmbeddedPostgres(scratch);
  try {
    await migrate(postgres.url);
    return await diffAgainstSchema(postgres.url);
  } finally {
    await postgres.stop();
    await rm(scratch, { recursive: true });
  }
}
