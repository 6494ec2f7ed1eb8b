import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { create } from 'tar';
import { stringify } from 'yaml';
import { exporting } from '../../support/client.ts';
import { temporaryFolder } from '../../support/grain.ts';

type Files = Record<string, string>;

/** A role that exports `name: value`. */
export function role(name: string, value: unknown = true): Files {
  return {
    'meta/main.yml': 'dependencies: []\n',
    'tasks/main.yml': stringify([exporting({ [name]: value })]),
  };
}

/** The source of the collection `local.NAME`, whose role `main` exports `name: true`. */
export function collection(name: string): Files {
  return {
    'galaxy.yml': stringify({ ...identity(name), readme: 'README.md', authors: ['Tests'] }),
    'README.md': '',
    'roles/main/tasks/main.yml': stringify([exporting({ [name]: true })]),
  };
}

export async function writeTree(folder: string, files: Files): Promise<string> {
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text);
  }
  return folder;
}

export async function writeTarball(file: string, files: Files): Promise<string> {
  const cwd = await writeTree(await temporaryFolder(), files);
  await mkdir(dirname(file), { recursive: true });
  await create({ file, cwd, gzip: true }, Object.keys(files));
  return file;
}

/** What `ansible-galaxy collection build` would make of `collection(name)`, without its second of start-up. */
export function writeCollection(file: string, name: string): Promise<string> {
  const describe = (path: string, text: string) => ({
    ...{ name: path, ftype: 'file', chksum_type: 'sha256', format: 1 },
    chksum_sha256: createHash('sha256').update(text).digest('hex'),
  });
  const files = collection(name);
  const list = JSON.stringify({ files: Object.entries(files).map((entry) => describe(...entry)), format: 1 });
  const manifest = {
    collection_info: { ...identity(name), dependencies: {} },
    file_manifest_file: describe('FILES.json', list),
    format: 1,
  };
  return writeTarball(file, { ...files, 'FILES.json': list, 'MANIFEST.json': JSON.stringify(manifest) });
}

/** A library whose `main()` prints its name and version, with a command of the same name. */
export async function writeWheel(folder: string, name: string, version = '1.0'): Promise<string> {
  const info = `${name}-${version}.dist-info`;
  const cwd = await writeTree(await temporaryFolder(), {
    [`${name}.py`]: `def main():\n    print("${name} ${version}")\n`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n`,
    [`${info}/RECORD`]: '',
  });
  const file = join(folder, `${name}-${version}-py3-none-any.whl`);
  await mkdir(folder, { recursive: true });
  await execa('python3', ['-m', 'zipfile', '--create', file, `${name}.py`, info], { cwd });
  return file;
}

/** Jinja for what a command prints on the control node. */
export const printed = (command: string) => `{{ lookup('pipe', ${JSON.stringify(command)}) }}`;

/** A lookup plugin that says whether Ansible's own process can import a library. */
export const importable = {
  'lookup_plugins/importable.py': [
    'from importlib.util import find_spec',
    'from ansible.plugins.lookup import LookupBase',
    'class LookupModule(LookupBase):',
    '    def run(self, terms, variables=None): return [find_spec(name) is not None for name in terms]',
  ].join('\n'),
};

function identity(name: string) {
  return { namespace: 'local', name, version: '1.0.0' };
}
