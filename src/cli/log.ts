import { destination, type DestinationStream, type Logger, pino } from 'pino';
import { isDatabaseUnavailable } from '../db/errors.ts';
import { Unavailable } from '../protocol/api.ts';

const OUTAGE_NOTE_MS = 10_000;
const MOST_UNWRITTEN_BYTES = 16 * 2 ** 20;

/** While the database or the server is unavailable everything fails alike, so those failures become one short line now and then. */
export function createLog(level: string, stream: DestinationStream = openStandardError()): Logger {
  let notedAt = -Infinity;
  const log: Logger = pino(
    {
      level,
      hooks: {
        logMethod(args, write) {
          const { err } = Object(args[0]) as { err?: NodeJS.ErrnoException };
          if (!err || !(err instanceof Unavailable || isDatabaseUnavailable(err))) {
            write.apply(this, args);
          } else if (performance.now() - notedAt > OUTAGE_NOTE_MS) {
            notedAt = performance.now();
            log.warn(
              { code: err.code, reason: err.message.trim().split('\n').at(-1) },
              `the ${err instanceof Unavailable ? 'server' : 'database'} cannot be reached`,
            );
          }
        },
      },
    },
    stream,
  );
  return log;
}

/** Node would end the process for such a promise, and with it every run under way. */
export function logUnhandledRejections(log: Logger): void {
  process.on('unhandledRejection', (err) => {
    log.error({ err }, 'a promise was rejected, and nothing awaited it');
  });
}

/** On a full disk, lines wait for room and the process carries on. */
function openStandardError(): DestinationStream {
  return destination({ dest: 2, sync: true, maxLength: MOST_UNWRITTEN_BYTES }).on('error', () => undefined);
}
