import { existsSync } from 'node:fs';
import path from 'node:path';
import { recordDeed } from '../access/audit.ts';
import { createKeyring, type Keyring } from '../access/keyring.ts';
import type { Database } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import { lockKeysInUse } from '../server/keys/admit.ts';
import { listHeldKeys } from '../server/keys/holders.ts';
import { rotateKeys } from '../server/keys/rotate.ts';
import { withInstalledDatabase, withStoppedServer } from './installed-database.ts';
import { KEY_FILE, loadKeys, replaceKeyFile, retirePreviousKey } from './key-files.ts';
import type { Settings } from './settings.ts';

/** Encrypts everything with GRAINYARD_SECRET_KEY or, where the key is a generated file, with a new one. */
export async function rotateKey(settings: Settings): Promise<void> {
  if (settings.secretKey !== undefined) {
    await withInstalledDatabase(settings, (db) => rotate(db, settings));
    console.log('GRAINYARD_OTHER_SECRET_KEYS can go. Keep an old key as long as the backups from its time.');
    return;
  }

  const { dataDir } = settings;
  const file = path.join(dataDir, KEY_FILE);
  if (!existsSync(file)) {
    throw new Refusal('not_found', {
      code: 'no_secret_key',
      message: `There is no secret key in ${dataDir}.`,
      hint: "Give this command the server's --data-dir, or its GRAINYARD_SECRET_KEY and GRAINYARD_OTHER_SECRET_KEYS.",
    });
  }
  await withStoppedServer(settings, async (db) => {
    await lockKeysInUse(db.prisma, await loadKeyring(settings));
    if ((await listHeldKeys(db.prisma)).length > 0) {
      throw new Refusal('conflict', {
        code: 'secret_key_in_use',
        message: 'A server or agent is connected to the database, and would not have the new key.',
        hint: 'Stop them all, or change the key through GRAINYARD_SECRET_KEY and GRAINYARD_OTHER_SECRET_KEYS.',
      });
    }
    await replaceKeyFile(dataDir);
    await rotate(db, settings);
    const retired = await retirePreviousKey(dataDir);
    console.log(`Back up the new key, ${file}. Only earlier backups need the old one, ${retired}.`);
  });
}

async function rotate(db: Database, settings: Settings): Promise<void> {
  const keyring = await loadKeyring(settings);
  const changed = await rotateKeys({ db, keyring });
  await recordDeed(db.prisma, {
    actor: 'command line',
    action: 'rotateKey',
    target: keyring.id,
    status: 200,
  });
  console.log(`Everything is encrypted with key ${keyring.id}. Values encrypted again: ${String(changed)}.`);
}

async function loadKeyring(settings: Settings): Promise<Keyring> {
  const { secretKey, otherSecretKeys } = await loadKeys(settings);
  return createKeyring(secretKey, otherSecretKeys);
}
