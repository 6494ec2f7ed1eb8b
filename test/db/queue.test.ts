import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startWorkers } from '../../src/db/queue.ts';
import { createTestDatabase } from '../support/database.ts';
import { startProxy } from '../support/proxy.ts';

test('workers that stop while their LISTEN goes unanswered do not end the process', async () => {
  const url = await createTestDatabase();
  const proxy = await startProxy(() => url);
  onTestFinished(() => proxy.close());
  const unhandled = vi.fn();
  process.on('unhandledRejection', unhandled);
  onTestFinished(() => void process.off('unhandledRejection', unhandled));

  const silenced = proxy.silenceAt(/\bLISTEN /);
  const workers = startWorkers(proxy.url, { task: () => Promise.resolve() }, 1, pino({ level: 'silent' }));
  await silenced;
  await workers.stop();
  await new Promise(setImmediate);
  expect(unhandled).not.toHaveBeenCalled();
});
