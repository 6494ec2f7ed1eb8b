import { ApiError } from '../../client/index.ts';
import { mayPass } from '../session/cache.ts';

const BUSY_MS = 250;
const QUIET_MS = 1000;

/**
 * Calls `look` until the signal aborts, sooner after it has found something, and across outages and expired logins.
 * The portal opens no streams: over HTTP/1.1, all the tabs of a browser share six connections to a server.
 */
export async function poll(
  look: (signal: AbortSignal) => Promise<boolean>,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const hasFound = await look(signal).catch((error: unknown) => {
      if (signal.aborted || mayPass(error) || (error instanceof ApiError && error.status === 401))
        return false;
      throw error;
    });
    await new Promise((resolve) => setTimeout(resolve, hasFound ? BUSY_MS : QUIET_MS));
  }
}
