import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { open, readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import envPaths from 'env-paths';
import type { z } from 'zod';
import { createKeyring, type KeySettings } from '../access/keyring.ts';
import { Refusal } from '../problem.ts';
import { secretKeySchema, type Settings } from './settings.ts';

export const KEY_FILE = 'secret-key';
/** Is there only while a rotation is unfinished. */
const PREVIOUS_FILE = 'secret-key.previous';

/** From the settings, or else the data directory, whose lock the caller holds. */
export async function loadKeys({
  secretKey,
  otherSecretKeys,
  dataDir,
}: Settings): Promise<Required<KeySettings>> {
  if (secretKey !== undefined) return { secretKey, otherSecretKeys };
  return {
    secretKey: await loadSecret(path.join(dataDir, KEY_FILE), secretKeySchema),
    otherSecretKeys: [...(await loadPrevious(dataDir)), ...otherSecretKeys],
  };
}

/** Generates the next key, unless an unfinished rotation has. The old one is on disk before it is replaced. */
export async function replaceKeyFile(dataDir: string): Promise<void> {
  const current = await loadSecret(path.join(dataDir, KEY_FILE), secretKeySchema);
  const [previous = current] = await loadPrevious(dataDir);
  if (previous !== current) return;
  await writeSecret(path.join(dataDir, PREVIOUS_FILE), current);
  await writeSecret(path.join(dataDir, KEY_FILE), randomBytes(32).toString('hex'));
}

/** Keeps it under its id, because earlier backups need it. Gives that file. */
export async function retirePreviousKey(dataDir: string): Promise<string> {
  const file = path.join(dataDir, PREVIOUS_FILE);
  const { id } = createKeyring(await loadSecret(file, secretKeySchema));
  const retired = path.join(dataDir, `${KEY_FILE}.retired-${id}`);
  await rename(file, retired);
  return retired;
}

async function loadPrevious(dataDir: string): Promise<string[]> {
  const file = path.join(dataDir, PREVIOUS_FILE);
  return existsSync(file) ? [await loadSecret(file, secretKeySchema)] : [];
}

/** What isolated runs must not see beside their agent's data directory. Another server or agent may use a default one. */
export function secretPaths({ tlsKey }: Pick<Settings, 'tlsKey'>): string[] {
  const defaults = ['grainyard', 'grainyard-agent'].map((name) => envPaths(name, { suffix: '' }).data);
  return tlsKey === undefined ? defaults : [...defaults, tlsKey];
}

/** The secret in a file, generated on first use. The caller holds the data directory's lock. */
export async function loadSecret(file: string, schema: z.ZodString): Promise<string> {
  if (!existsSync(file)) await writeSecret(file, randomBytes(32).toString('hex'));
  const parsed = schema.safeParse((await readFile(file, 'utf8')).trim());
  if (parsed.success) return parsed.data;
  // Replacing a damaged key would make everything that it encrypted unreadable for good.
  throw new Refusal('invalid', {
    code: 'secret_file_damaged',
    message: `${file} must hold ${String(parsed.error.issues[0]?.message)}.`,
    hint: 'Restore it from a backup.',
  });
}

/** Whole or not at all, and on disk before anything is encrypted with it. */
export async function writeSecret(file: string, secret: string): Promise<void> {
  await writeFile(`${file}.new`, `${secret}\n`, { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
  const directory = await open(path.dirname(file));
  await directory.sync().finally(() => directory.close());
}
