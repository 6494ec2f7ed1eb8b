import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A secret with everything that tools escape, between two marks that no escaping changes. */
export function createCanary() {
  const marks = [0, 1].map(() => randomBytes(9).toString('hex'));
  const signs = marks.flatMap((mark) => [
    mark,
    ...[0, 1, 2].map((skip) => Buffer.from(mark.slice(skip, skip + 15)).toString('base64')),
  ]);
  return {
    secret: marks.join(`'"\\ü/+ &?>`),
    /** Shares no code with the masker. It reads through wrapped lines and a dump's hex. */
    isIn(text: string) {
      const decoded = text.replace(/\\x((?:[\da-f]{2}){4,})/g, (_, hex) =>
        Buffer.from(hex, 'hex').toString(),
      );
      const joined = decoded.replace(/\n|\\+n/g, '');
      return signs.some((sign) => decoded.includes(sign) || joined.includes(sign));
    },
  };
}

/** Every file under a directory, by its path. */
export async function readFilesIn(directory: string) {
  const entries = await readdir(directory, { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return Promise.all(
    files.map(async (file) => [file, await readFile(file, 'latin1').catch(() => '')] as const),
  );
}

/** Gathers the command lines of this process's descendants until the test ends. Linux only. */
export function sampleCommandLines() {
  const seen = new Set<string>();
  function visit(pid: string) {
    try {
      seen.add(readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' '));
      for (const task of readdirSync(`/proc/${pid}/task`))
        readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g)?.forEach(visit);
    } catch {
      // It has ended meanwhile.
    }
  }
  const timer = setInterval(() => visit('self'), 25);
  onTestFinished(() => clearInterval(timer));
  return seen;
}
