import { posix } from 'node:path';
import { parseRemoteUrl } from '../blueprint/remote-url.ts';
import { isLocal } from './address.ts';
import type { Remote } from './remotes.ts';

/** Where a URL of .gitmodules leads. Undefined for one that is malformed, or local when its parent is not. */
export function resolveSubmoduleUrl(
  parent: string,
  written: string,
): { url: string; token?: string } | undefined {
  const url = /^\.\.?\//.test(written) ? joinUrl(parent, written) : written;
  if (url === undefined || /\p{Cc}/u.test(url)) return undefined;
  if (isLocal(url)) return isLocal(parent) ? { url } : undefined;
  const remote = parseRemoteUrl(url);
  if (!remote || /[?@]/.test(remote.path)) return undefined;
  return { url: remote.base + remote.path, token: remote.token };
}

/** A submodule with no login of its own gets its parent's, on the parent's host alone. */
export function inheritLogin(parent: Remote, own: Remote): Remote {
  const [from, to] = [parseRemoteUrl(parent.url), parseRemoteUrl(own.url)];
  if (own.login || !from || from.host !== to?.host) return own;
  if (from.scheme === to.scheme)
    return { ...parent, url: own.url, connected: parent.connected || own.connected };
  // Submodules are often recorded over SSH and read by token, or the other way round.
  return parent.login && !own.connected ? { ...parent, url: from.base + to.path.replace(/^\//, '') } : own;
}

/** As in git, the parent's URL counts as a folder. Unlike in git, `..` stops at the host. */
function joinUrl(parent: string, relative: string): string | undefined {
  if (isLocal(parent)) {
    const scheme = parent.startsWith('file:') ? 'file://' : '';
    return scheme + posix.join(parent.slice(scheme.length), relative);
  }
  const remote = parseRemoteUrl(parent);
  const path = posix.join(remote?.path ?? '', relative);
  return remote && !/^\.\.(\/|$)/.test(path) ? remote.base + path : undefined;
}
