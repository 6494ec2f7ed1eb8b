import { posix } from 'node:path';
import type { CommitFiles } from '../../discovery.ts';

/** What the `ansible.cfg` that a run would use says. */
export interface Settings {
  hasInventory: boolean;
  /** From the repository's root. */
  roleFolders: string[];
}

const FILE = 'ansible.cfg';

/** Gives a look-up by playbook. The file beside a playbook outranks the one at the root. */
export async function readSettings(
  playbooks: string[],
  files: CommitFiles,
): Promise<(playbook: string) => Settings> {
  const beside = (playbook: string): string => posix.join(posix.dirname(playbook), FILE);
  const byPath = new Map<string, Settings>();
  for await (const { path, text } of files.read(new Set([FILE, ...playbooks.map(beside)]))) {
    const folders = /^roles_path[ \t]*[=:](.*)/m.exec(text)?.[1]?.split(':') ?? [];
    byPath.set(path, {
      hasInventory: /^inventory[ \t]*[=:][ \t]*\S/m.test(text),
      roleFolders: folders.map((folder) => posix.join(posix.dirname(path), folder.trim())),
    });
  }
  return (playbook) =>
    byPath.get(beside(playbook)) ?? byPath.get(FILE) ?? { hasInventory: false, roleFolders: [] };
}
