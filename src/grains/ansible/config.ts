import { dirname, join, resolve } from 'node:path';
import { readEnd, sizeOf } from '../sdk/files.ts';
import { findFile, type Playbook, projectOf } from './playbook.ts';

const largestConfig = 1024 * 1024;

/** A setting of Ansible's: its environment variables, and its `section.key` names in ansible.cfg. */
export type Setting = readonly [variable: string, ...others: string[]];

/** What the author has set, in the environment or ansible.cfg. */
export interface Config {
  file: string | undefined;
  get: (setting: Setting) => string | undefined;
  /** The same for a list of paths, in a form that means the same in an environment variable. */
  paths: (setting: Setting) => string[] | undefined;
  /** The same for one with commas. */
  list: (setting: Setting) => string[] | undefined;
  /** Finds a file that a setting names as it would from inside the repository. */
  locate: (name: string) => string | undefined;
}

export async function readConfig(
  playbook: Playbook,
  home: string,
  env: Record<string, string>,
  /** Used if the playbook's repository has none. */
  fallback?: string,
): Promise<Config> {
  const locate: Config['locate'] = (name) => findFile(name.replace(/^~(?=\/)/, '.'), playbook, home);
  const file = await findConfig(playbook, home, locate(env.ANSIBLE_CONFIG ?? ''), fallback);
  const values = parseIni((file && (await readEnd(file, largestConfig))?.text) ?? '');
  const first = (found: (string | undefined)[]): string | undefined =>
    found.find((value) => value !== undefined);
  const inEnv = (setting: Setting): string | undefined => first(setting.map((name) => env[name]));
  const inFile = (setting: Setting): string | undefined => first(setting.map((name) => values.get(name)));

  function split(setting: Setting, separator: string): string[] | undefined {
    const base = inEnv(setting) === undefined && file ? dirname(file) : undefined;
    // Ansible expands "~", "$NAME" and "{{CWD}}" by itself.
    const anchor = (path: string): string => {
      if (/^[~${]/.test(path)) return path;
      return base
        ? resolve(base, path)
        : (findFile(path, playbook, home) ?? resolve(projectOf(playbook), path));
    };
    return (inEnv(setting) ?? inFile(setting))
      ?.split(separator)
      .map((path) => path.trim())
      .filter(Boolean)
      .map(anchor);
  }

  return {
    file,
    get: (setting) => inEnv(setting) ?? inFile(setting)?.replace(/^(["'])(.*)\1$/s, '$2'),
    locate,
    paths: (setting) => split(setting, ':'),
    list: (setting) => split(setting, ','),
  };
}

async function findConfig(
  playbook: Playbook,
  home: string,
  chosen: string | undefined,
  fallback: string | undefined,
): Promise<string | undefined> {
  const candidates = [
    ...(chosen ? [chosen, join(chosen, 'ansible.cfg')] : []),
    join(projectOf(playbook), 'ansible.cfg'),
    ...(fallback ? [fallback] : []),
    join(home, 'ansible.cfg'),
    join(home, '.ansible.cfg'),
    '/etc/ansible/ansible.cfg',
  ];
  for (const candidate of candidates) {
    if ((await sizeOf(candidate)) !== undefined) return candidate;
  }
  return undefined;
}

/** The dialect of Python's configparser, as Ansible sets it up; npm's INI readers lack ":" and continued lines. */
function parseIni(text: string): Map<string, string> {
  const values = new Map<string, string>();
  let section = '';
  let last: { key: string; indent: number } | undefined;
  for (const raw of text.split('\n')) {
    const line = raw.replace(/(^|\s);.*/s, '').trim();
    if (line === '' || line.startsWith('#')) continue;
    const indent = raw.search(/\S/);
    const header = /^\[(.+)\]/.exec(line)?.[1];
    const delimiter = line.search(/[=:]/);
    if (last && indent > last.indent) {
      values.set(last.key, `${values.get(last.key) ?? ''}\n${line}`.trim());
    } else if (header) {
      section = header;
      last = undefined;
    } else if (delimiter > 0) {
      last = { key: `${section}.${line.slice(0, delimiter).trim().toLowerCase()}`, indent };
      values.set(last.key, line.slice(delimiter + 1).trim());
    }
  }
  return values;
}
