import { randomBytes } from 'node:crypto';
import { readdirSync, readlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createLogWriter } from '../../src/agent/log-writer.ts';
import { createMasker } from '../../src/masking/masker.ts';
import { temporaryDirectory } from '../support/cleanup.ts';
import { needsLinux } from '../support/skips.ts';

test('while the server is away output waits on disk, and then arrives whole and in order', async (context) => {
  needsLinux(context);
  const directory = await temporaryDirectory();
  const openFiles = () =>
    readdirSync('/proc/self/fd').filter((fd) => {
      try {
        return readlinkSync(`/proc/self/fd/${fd}`).startsWith(directory);
      } catch {
        return false;
      }
    });
  let comeBack: () => void;
  const isBack = new Promise<void>((resolve) => (comeBack = resolve));
  const stored: Buffer[] = [];
  let size = 0;
  async function store({ offset, data }) {
    await isBack;
    expect(offset).toBe(size);
    size += data.length;
    stored.push(data);
  }
  const writer = createLogWriter(createMasker([]), store, directory);
  const output = randomBytes(5_000_001);
  for (let at = 0; at < output.length; at += 60_000) await writer.write(output.subarray(at, at + 60_000));
  expect([size, openFiles().length]).toEqual([0, 1]);

  comeBack();
  const last = await writer.finish();
  if (last) await store(last);
  writer.close();
  expect([Buffer.concat(stored).equals(output), openFiles(), readdirSync(directory)]).toEqual([true, [], []]);
});
