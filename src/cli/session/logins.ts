import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { ApiError, createClient } from '../../client/index.ts';
import { readGivenFile } from '../commands/values.ts';
import { writeSecret } from '../key-files.ts';

/** One file for each server, so that no token is sent to another. */
export function loginFileOf(dataDir: string, server: URL): string {
  const name = createHash('sha256').update(server.href.replace(/\/+$/, '')).digest('hex');
  return path.join(dataDir, 'logins', name.slice(0, 32));
}

export async function readLogin(file: string): Promise<string | undefined> {
  return existsSync(file) ? String(await readGivenFile(file)).trim() : undefined;
}

export async function saveLogin(file: string, token: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  await writeSecret(file, token);
}

/** The file stays while the server is out of reach, because its token is then still valid. */
export async function endLogin(file: string, server: URL): Promise<boolean> {
  const token = await readLogin(file);
  if (token === undefined) return false;
  try {
    await createClient({ url: server.href, token }).POST('/api/accounts/logout');
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
  }
  await rm(file, { force: true });
  return true;
}
