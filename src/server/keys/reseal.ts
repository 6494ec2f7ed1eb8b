import { setTimeout } from 'node:timers/promises';
import type { Keyring } from '../../access/keyring.ts';
import { Prisma } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { Refusal } from '../../problem.ts';
import type { SealedColumn } from './columns.ts';

const LISTED_ROWS = 50_000;
const BATCH_ROWS = 200;
const BATCH_BYTES = 8 * 1024 * 1024;
const LOCKED_PAUSE_MS = 100;

interface Listed {
  place: string;
  bytes: number;
}

/** Seals a column's values with the current key, beside running servers. Gives how many it changed. */
export async function resealColumn(context: DatabaseContext, target: SealedColumn): Promise<number> {
  const { table, column, isStale } = sqlFor(target, context.keyring);
  let changed = 0;
  for (;;) {
    // By `ctid`, which every table has. A row that has moved meanwhile is found on the next turn.
    const rows = await context.db.prisma.$queryRaw<Listed[]>`
      SELECT ctid::text AS place, octet_length(${column}) AS bytes FROM ${table} WHERE ${isStale} LIMIT ${LISTED_ROWS}`;
    if (rows.length === 0) return changed;
    const before = changed;
    for (const places of batchesOf(rows)) changed += await resealRows(context, target, places);
    if (changed === before) await setTimeout(LOCKED_PAUSE_MS);
  }
}

/** It waits for no lock, so it cannot deadlock with a server. */
function resealRows(
  { db, keyring }: DatabaseContext,
  target: SealedColumn,
  places: string[],
): Promise<number> {
  const { table, column, isStale } = sqlFor(target, keyring);
  return db.prisma.$transaction(async (tx) => {
    const rows = await tx.$queryRaw<{ place: string; sealed: string }[]>`
      SELECT ctid::text AS place, ${column} AS sealed FROM ${table}
      WHERE ctid = ANY(${places}::text[]::tid[]) AND ${isStale} FOR NO KEY UPDATE SKIP LOCKED`;
    const locked = rows.map(({ place }) => place);
    const values = rows.map(({ sealed }) => reseal(keyring, target, sealed));
    return tx.$executeRaw`
      UPDATE ${table} t SET ${column} = u.sealed
      FROM unnest(${locked}::text[]::tid[], ${values}::text[]) AS u(place, sealed)
      WHERE t.ctid = ANY(${locked}::text[]::tid[]) AND t.ctid = u.place`;
  });
}

function reseal(keyring: Keyring, { table, column, purpose }: SealedColumn, sealed: string): string {
  try {
    return keyring.seal(purpose, keyring.open(purpose, sealed));
  } catch (error) {
    throw new Refusal('invalid', {
      code: 'value_unreadable',
      message: `A value in ${table}.${column} cannot be decrypted: ${(error as Error).message}`,
      hint: 'Add its key, or restore or remove the row, and run this again. Keep every key until then.',
    });
  }
}

function sqlFor(target: SealedColumn, { id }: Keyring): Record<'table' | 'column' | 'isStale', Prisma.Sql> {
  const column = Prisma.raw(`"${target.column}"`);
  return {
    table: Prisma.raw(`"${target.table}"`),
    column,
    isStale: Prisma.sql`NOT starts_with(${column}, ${`${id}:`})`,
  };
}

function batchesOf(rows: Listed[]): string[][] {
  const batches: { places: string[]; bytes: number }[] = [];
  for (const { place, bytes } of rows) {
    const last = batches.at(-1);
    if (last && last.places.length < BATCH_ROWS && last.bytes + bytes <= BATCH_BYTES) {
      last.places.push(place);
      last.bytes += bytes;
    } else batches.push({ places: [place], bytes });
  }
  return batches.map(({ places }) => places);
}
