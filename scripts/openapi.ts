// Writes openapi/openapi.json from the routes, and from that the Postman collection and the client's types.
import { mkdir, writeFile } from 'node:fs/promises';
import { pino } from 'pino';
import { createKeyring } from '../src/access/keyring.ts';
import { buildApp } from '../src/api/app.ts';
import { readSettings } from '../src/cli/settings.ts';
import { openDatabase } from '../src/db/database.ts';
import { composeCollection } from './postman/collection.ts';
import { ensureClientTypes } from './setup/outputs.js';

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
await writeFile(
  new URL('../openapi/postman-collection.json', import.meta.url),
  `${JSON.stringify(composeCollection(app.swagger()), null, 2)}\n`,
);
await db.close();
ensureClientTypes();
