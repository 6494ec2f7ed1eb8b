import { destination, type Logger, pino } from 'pino';

export function createLog(level: string): Logger {
  return pino({ level }, destination({ dest: 2, sync: true }));
}
