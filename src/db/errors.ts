import { Prisma } from './generated/client.ts';

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof Prisma.PrismaClientKnownRequestError && error.code === 'P2002';
}

const AWAY_CODES =
  /^(P1001|P1002|P1008|P1017|P2024|P2028|08...|57P0.|53300|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOTFOUND|EHOSTUNREACH)$/;
const AWAY_MESSAGES =
  /Connection terminated|timeout exceeded when trying to connect|not queryable|Can't reach database server|Server has closed the connection/;

/** Prisma, its adapter and pg each wrap a lost connection in their own way. */
export function isDatabaseAway(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false;
  const { code, originalCode, message, cause, meta } = error as Record<string, unknown> & {
    meta?: { driverAdapterError?: unknown };
  };
  return (
    [code, originalCode].some((value) => typeof value === 'string' && AWAY_CODES.test(value)) ||
    (typeof message === 'string' && AWAY_MESSAGES.test(message)) ||
    isDatabaseAway(cause) ||
    isDatabaseAway(meta?.driverAdapterError)
  );
}
