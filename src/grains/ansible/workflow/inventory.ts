import { appendFile, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UNSAFE_KEY } from '../../../blueprint/yaml/tree.ts';
import type { JsonObject } from '../../../json.ts';
import type { Run } from '../../sdk/run.ts';
import type { Ssh } from '../../ssh/open.ts';
import { dataFileOf } from '../data-file.ts';
import { type Access, type BoundHosts, FILE_MARK } from './access.ts';

/** Writes the bound environment's hosts as an inventory, with the files that their logins need. Gives its path. */
export async function writeInventory({ hosts, files }: BoundHosts, ssh: Ssh, run: Run): Promise<string> {
  const withPaths = (text: string): string =>
    text.replace(FILE_MARK, (_, id: string) => join(ssh.sockets, id));
  for (const [mark, text] of Object.entries(files))
    await ssh.addFile(mark.replace(FILE_MARK, '$1'), withPaths(text));
  for (const mark of new Set(hosts.flatMap(({ sshConfig }) => sshConfig ?? []))) {
    const text = `Host *\n${withPaths(files[mark] ?? '')}\n`;
    await appendFile(join(run.home, '.ssh', 'config'), text, { mode: 0o600 });
  }

  // The values have been rendered once, so whatever looks like Jinja in them is text.
  const asText = (variables: Access['variables']): JsonObject =>
    Object.fromEntries(
      Object.entries(variables).map(([name, value]) => [
        name,
        typeof value === 'string' ? { [UNSAFE_KEY]: withPaths(value) } : value,
      ]),
    );
  const listing = (some: typeof hosts, describe: (host: Access) => JsonObject | null): JsonObject => ({
    hosts: Object.fromEntries(some.map((host) => [plainName(host.name), describe(host)])),
  });
  const children = [...new Set(hosts.flatMap(({ groups }) => groups))].map(
    (group) =>
      [
        group,
        listing(
          hosts.filter(({ groups }) => groups.includes(group)),
          () => null,
        ),
      ] as const,
  );
  const all = {
    ...listing(hosts, ({ variables }) => asText(variables)),
    children: Object.fromEntries(children),
  };
  const file = join(await mkdtemp(join(run.scratch, 'environment-')), 'inventory');
  await writeFile(file, dataFileOf({ all }), { mode: 0o600 });
  return file;
}

/** An inventory would read `web:2222` as the host `web`, and so make one host of two. */
function plainName(name: string): string {
  return /^[^:]+:\d+$|\[/.test(name) ? name.replace(/[[\]:]/g, '_') : name;
}
