import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { open, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { z } from 'zod';
import { Refusal } from '../problem.ts';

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
  const directory = await open(dirname(file));
  await directory.sync().finally(() => directory.close());
}
