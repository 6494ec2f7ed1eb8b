import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { describeFailure } from '../../src/cli/failure.ts';
import { startInstance } from '../../src/cli/instance.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { listenForStop } from '../../src/cli/signals.ts';
import { createClient } from '../../src/client/index.ts';
import { showExample } from './example.ts';

const interrupted = listenForStop();
const dataDir = await mkdtemp(path.join(tmpdir(), 'grainyard-demo-'));
try {
  // No setting comes from the environment: a DATABASE_URL there is not the demo's to write to.
  const instance = await startInstance(readSettings({ dataDir, port: '0', logLevel: 'warn' }, {}));
  try {
    console.log(`Started a server at ${instance.url}, on a temporary Postgres.`);
    const token = await readFile(String(instance.tokenFile), 'utf8');
    await showExample(createClient({ url: instance.url, token: token.trim() }), interrupted);
  } finally {
    await instance.close();
  }
  console.log('\nAll cleaned up. For a server that stays, run: npm start');
} catch (error) {
  console.error(`\nThe demo failed. ${describeFailure(error)}`);
  process.exitCode = 1;
} finally {
  await rm(dataDir, { recursive: true, force: true });
}
