import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createLog } from '../../src/cli/log.ts';
import { needsLinux } from '../support/skips.ts';

test('failures of an absent database become one line with no stack, and others keep theirs', () => {
  const lines: object[] = [];
  const log = createLog('info', { write: (line) => lines.push(JSON.parse(line)) });
  const err = new Error('Connection terminated unexpectedly');
  for (const request of ['a', 'b']) log.child({ request }).warn({ err }, 'a request failed');
  log.error({ err: new Error('a fault') }, 'a job failed');
  expect(lines).toMatchObject([
    { msg: 'the database cannot be reached', reason: err.message },
    { err: { stack: expect.stringContaining('a fault') } },
  ]);
  expect(lines[0]).not.toHaveProperty('err');
});

function runWithLog(code: string, redirection = '') {
  const script = `import * as logs from './src/cli/log.ts'; const log = logs.createLog('info'); ${code};
    setImmediate(() => console.log('alive'));`;
  const node = [process.execPath, '--import=tsx', '--input-type=module', '--eval', script];
  return execa('sh', ['-c', `exec "$@" ${redirection}`, 'sh', ...node], { reject: false });
}

test('a rejection that nothing awaits is logged, and the process carries on', async () => {
  const { stdout, stderr } = await runWithLog(
    `logs.logUnhandledRejections(log); Promise.reject(new Error('stray'))`,
  );
  expect([stdout, JSON.parse(stderr)]).toMatchObject(['alive', { err: { message: 'stray' } }]);
});

test('a log on a full disk does not end the process', async (context) => {
  needsLinux(context);
  expect(await runWithLog(`log.info('a'); log.info('b')`, '2>/dev/full')).toMatchObject({
    stdout: 'alive',
    exitCode: 0,
  });
});
