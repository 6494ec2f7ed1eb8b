import { destination, type DestinationStream, type Logger, pino } from 'pino';
import { isDatabaseAway } from '../db/errors.ts';

const OUTAGE_NOTE_MS = 10_000;

/** While the database is away everything fails alike, so those failures become one short line now and then. */
export function createLog(
  level: string,
  stream: DestinationStream = destination({ dest: 2, sync: true }),
): Logger {
  let notedAt = -Infinity;
  const log: Logger = pino(
    {
      level,
      hooks: {
        logMethod(args, write) {
          const { err } = Object(args[0]) as { err?: NodeJS.ErrnoException };
          if (!err || !isDatabaseAway(err)) {
            write.apply(this, args);
          } else if (performance.now() - notedAt > OUTAGE_NOTE_MS) {
            notedAt = performance.now();
            log.warn(
              { code: err.code, reason: err.message.trim().split('\n').at(-1) },
              'the database cannot be reached',
            );
          }
        },
      },
    },
    stream,
  );
  return log;
}
