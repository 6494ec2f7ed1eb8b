import { expect, test } from 'vitest';
import { createLog } from '../../src/cli/log.ts';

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
