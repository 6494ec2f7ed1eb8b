import type { HostKey } from '../run.ts';
import { readEnd } from '../files.ts';

const largestRead = 4 * 1024 * 1024;

/** A line as ssh adds it. The run can write others, but markers, patterns and hashes name no host to forget. */
const plainLine = /^([\w.:%[\]-]{1,300}) ([\w.@-]{1,100}) ([A-Za-z0-9+/=]{1,8000})$/gm;

export function formatKnownHosts(keys: HostKey[]): string {
  return keys.map(({ host, type, key }) => `${host} ${type} ${key}\n`).join('');
}

export async function readNewHostKeys(file: string, known: HostKey[]): Promise<HostKey[]> {
  const end = await readEnd(file, largestRead);
  const lines = end?.whole === false ? end.text.replace(/.*/, '') : (end?.text ?? '');
  const seen = new Set(known.map(({ host, type }) => `${host} ${type}`));
  const added: HostKey[] = [];
  for (const [, host = '', type = '', key = ''] of lines.matchAll(plainLine)) {
    if (!seen.has(`${host} ${type}`)) added.push({ host, type, key });
    seen.add(`${host} ${type}`);
  }
  return added;
}
