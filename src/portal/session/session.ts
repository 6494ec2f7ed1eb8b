import { useSyncExternalStore } from 'react';
import { type Client, createClient } from '../../client/index.ts';

const KEYS = {
  token: 'grainyard.token',
  user: 'grainyard.user',
  isLogin: 'grainyard.login',
  /** Set once the server has refused the token. */
  isExpired: 'grainyard.expired',
  /** The tokens of logins that were signed out of, and that the server has yet to end. */
  unended: 'grainyard.unended',
};
type Stored = Partial<Record<keyof typeof KEYS, string | null>>;

const CHANGED = 'grainyard:session';

// Signing in or out in another tab holds here too.
addEventListener('storage', () => dispatchEvent(new Event(CHANGED)));

export function api(token = read('token') ?? undefined): Client {
  const client = createClient({ url: location.origin, token });
  client.use({
    onResponse({ response }) {
      if (response.status === 401 && token === read('token')) store({ isExpired: 'true' });
    },
  });
  return client;
}

export function read(name: keyof Stored): string | null {
  return localStorage.getItem(KEYS[name]);
}

export function useStored(name: keyof Stored): string | null {
  return useSyncExternalStore(onSessionChange, () => read(name));
}

/** Null removes an entry. Other tabs see the changes one by one, in the order given. */
export function store(changes: Stored): void {
  for (const [name, value] of Object.entries(changes)) {
    const key = KEYS[name as keyof Stored];
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
  }
  dispatchEvent(new Event(CHANGED));
}

export function onSessionChange(listener: () => void): () => void {
  addEventListener(CHANGED, listener);
  return () => removeEventListener(CHANGED, listener);
}

/** Calls the listener with the former user, when someone signs in or out. A renewed login is no change. */
export function onUserChange(listener: (former: string | null) => void): void {
  let user = read('user');
  onSessionChange(() => {
    const former = user;
    user = read('user');
    if (user !== former) listener(former);
  });
}

export async function startSession(token: string, isLogin: boolean): Promise<void> {
  const { data } = await api(token).GET('/api/accounts/me');
  store({ token, isLogin: String(isLogin), user: data?.email ?? '', isExpired: null });
}
