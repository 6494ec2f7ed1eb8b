import { ApiError } from '../../client/index.ts';
import { api, read, store } from './session.ts';

const RETRY_MS = 5000;

/** A pasted token may be in use elsewhere, so only a login is ended on the server. */
export function signOut(): void {
  const token = read('token');
  if (token && read('isLogin') === 'true') storeUnended([...listUnended(), token]);
  store({ token: null, user: null, isExpired: null });
  void endLogins();
}

/** Ends the logins that were signed out of while the server was out of reach, also on a later visit. */
export function keepEndingLogins(): void {
  void endLogins();
  setInterval(() => void endLogins(), RETRY_MS);
  addEventListener('online', () => void endLogins());
}

async function endLogins(): Promise<void> {
  for (const token of listUnended()) {
    try {
      await api(token).POST('/api/accounts/logout');
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 401)) continue;
    }
    storeUnended(listUnended().filter((other) => other !== token));
  }
}

function listUnended(): string[] {
  return read('unended')?.split(' ') ?? [];
}

function storeUnended(tokens: string[]): void {
  store({ unended: tokens.join(' ') || null });
}
