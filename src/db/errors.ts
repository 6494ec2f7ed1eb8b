import pg from 'pg';
import { Refusal } from '../problem.ts';
import { Prisma } from './generated/client.ts';

export function isUniqueViolation(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return error.code === '23505';
  return error instanceof Prisma.PrismaClientKnownRequestError && error.code === 'P2002';
}

const UNAVAILABLE_CODES = [
  /^(P1001|P1002|P1008|P1017|P2024|P2028|P2034|P2037)$/,
  /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout)$/,
  // Postgres: connection lost, shutting down or starting, full, idle too long, a lock not had, a deadlock.
  /^(08...|57P0.|53300|25P03|55P03|40P01)$/,
  /^E(CONN(REFUSED|RESET|ABORTED)|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|(HOST|NET)(UNREACH|DOWN))$/,
];
const UNAVAILABLE_MESSAGES =
  /Connection terminated|timeout expired|timeout exceeded when trying to connect|not queryable|Can't reach database server|Server has closed the connection/;

/** Whether the same call may work in a moment. Prisma, its adapter and pg each wrap the causes in their own way. */
export function isDatabaseUnavailable(error: unknown): boolean {
  // A refusal may quote git or a script, which lose connections of their own.
  if (typeof error !== 'object' || error === null || error instanceof Refusal) return false;
  const { code, originalCode, kind, message, cause, meta } = error as Record<string, unknown> & {
    meta?: { driverAdapterError?: unknown };
  };
  return (
    [code, originalCode, kind].some(
      (value) => typeof value === 'string' && UNAVAILABLE_CODES.some((codes) => codes.test(value)),
    ) ||
    (typeof message === 'string' && UNAVAILABLE_MESSAGES.test(message)) ||
    isDatabaseUnavailable(cause) ||
    isDatabaseUnavailable(meta?.driverAdapterError)
  );
}
