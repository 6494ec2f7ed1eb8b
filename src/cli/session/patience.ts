import type { FollowOptions } from '../../client/index.ts';
import { plainLine } from '../terminal/text.ts';

/** How long a wait outlasts a server that is unavailable. */
export const PATIENCE_MS = 5 * 60_000;

export function patiently(say: (text: string) => void): FollowOptions {
  return {
    patienceMs: PATIENCE_MS,
    onConnection(lost) {
      say(lost ? `${plainLine(lost.message)} Trying again.` : 'The server is back.');
    },
  };
}
