import { useSyncExternalStore } from 'react';
import { type Client, createClient } from '../../client/index.ts';

const TOKEN = 'grainyard.token';
const IS_LOGIN = 'grainyard.login';
const CHANGED = 'grainyard:session';

// Signing in or out in another tab holds here too.
addEventListener('storage', ({ key }) => {
  if (key === TOKEN) dispatchEvent(new Event(CHANGED));
});

export function api(token = localStorage.getItem(TOKEN) ?? undefined): Client {
  return createClient({ url: location.origin, token });
}

export function useToken(): string | null {
  return useSyncExternalStore(onSessionChange, () => localStorage.getItem(TOKEN));
}

export function onSessionChange(listener: () => void): () => void {
  addEventListener(CHANGED, listener);
  return () => removeEventListener(CHANGED, listener);
}

export function startSession(token: string, isLogin: boolean): void {
  localStorage.setItem(IS_LOGIN, String(isLogin));
  localStorage.setItem(TOKEN, token);
  dispatchEvent(new Event(CHANGED));
}

export function forgetSession(): void {
  localStorage.removeItem(TOKEN);
  dispatchEvent(new Event(CHANGED));
}

/** A pasted token may be in use elsewhere, so only a login is ended on the server. */
export async function signOut(): Promise<void> {
  const client = api();
  forgetSession();
  if (localStorage.getItem(IS_LOGIN) === 'true')
    await client.POST('/api/accounts/logout').catch(() => undefined);
}
