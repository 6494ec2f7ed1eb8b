// Writes openapi/openapi.json from the routes.
import { mkdir, writeFile } from 'node:fs/promises';
import { pino } from 'pino';
import { createKeyring } from '../src/access/keyring.ts';
import { buildApp } from '../src/api/app.ts';
import { readSettings } from '../src/cli/settings.ts';
import { openDatabase } from '../src/db/database.ts';

const log = pino({ level: 'silent' });
// No request is served, so this socket, which does not exist, is never needed.
const db = openDatabase(`postgres:///none?host=${encodeURIComponent(import.meta.dirname)}`, log);
const keyring = createKeyring('');
const app = await buildApp(
  { db, keyring, catalog: { db, keyring, mirrorsDir: '' } },
  { ...readSettings({}, {}), adminToken: '' },
  log,
);

await mkdir(new URL('../openapi/', import.meta.url), { recursive: true });
await writeFile(
  new URL('../openapi/openapi.json', import.meta.url),
  `${JSON.stringify(app.swagger(), null, 2)}\n`,
);
await db.close();
