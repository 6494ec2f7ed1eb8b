import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readGalaxyRequirements } from '../../../src/grains/ansible/requirements/read-galaxy.ts';
import { readPipRequirements } from '../../../src/grains/ansible/requirements/read-pip.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { writeTree } from './packages.ts';

const commit = 'a1'.repeat(20);

async function read(name: string, text: string | Buffer, others: Record<string, string> = {}) {
  const root = await writeTree(await temporaryFolder(), { [name]: text, ...others });
  const playbook = { root, folder: root, file: join(root, 'site.yml') };
  const reader = name.endsWith('.txt') ? readPipRequirements : readGalaxyRequirements;
  const requirements = await reader(join(root, name), playbook, { RELEASE: '2.0' });
  return requirements && { ...requirements, text: requirements.text.replaceAll(root, 'ROOT') };
}

test.each([
  ['r.yml', '- a.b', false],
  ['r.yml', '- a.b,1.2.0', true],
  ['r.yml', '- { src: "https://example.com/r.git", scm: git, version: v1.0.0 }', false],
  ['r.yml', `- git+https://example.com/r.git,${commit}`, true],
  ['r.yml', '- src: https://example.com/r.tar.gz', false],
  ['r.yml', 'collections: [{ name: a.b, version: 1.2.0 }]', true],
  ['r.yml', 'collections: [{ name: a.b, version: ">=1.2.0" }]', false],
  ['r.yml', 'collections: [{ name: a.b, version: 1.2.0 }, c.d]', false],
  ['r.yml', `collections: ["git+https://example.com/c.git,${commit}"]`, true],
  ['r.txt', 'a==1.0\nb[c] == 2 ; python_version > "3"', true],
  ['r.txt', 'a==1.*', false],
  ['r.txt', 'a==1.0\nb>=2', false],
  ['r.txt', 'a @ git+https://example.com/a.git@main', false],
  ['r.txt', `a @ git+https://example.com/a.git@${commit}`, true],
  ['r.txt', '-r https://example.com/r.txt', false],
])('%s with %j is pinned: %s', async (name, text, pinned) => {
  expect(await read(name, text)).toMatchObject({ pinned });
});

test.each([
  ['r.yml', ''],
  ['r.yml', '---\nroles:\ncollections: []'],
  ['r.yml', 'collections: ["torque.collections:>=1"]'],
  ['r.txt', '# None yet\n--pre\n'],
])('%s with %j leaves nothing to install', async (name, text) => {
  expect(await read(name, text)).toBeUndefined();
});

test.each([
  ['r.txt', 'a==1.0\nb==2.0\n'],
  ['r.yml', 'roles:\n  - a.b\n  - c.d\n'],
])('%s is read the same as PowerShell writes it, and refused in another encoding', async (name, text) => {
  const saved = Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  expect(await read(name, saved)).toEqual(await read(name, text));
  await expect(read(name, Buffer.from(`# café\n${text}`, 'latin1'))).rejects.toThrow('is not UTF-8');
});

test('included roles are merged, and a version keeps its zero', async () => {
  const requirements = await read('r.yml', '- include: more/r.yml', {
    'more/r.yml': '- { src: a.b, version: 1.10 }',
  });
  expect(JSON.parse(requirements?.text ?? '')).toEqual({
    roles: [{ src: 'a.b', version: '1.10' }],
    collections: [],
  });
});

test("pip's paths start at the file that names them, and an editable install becomes a plain one", async () => {
  const requirements = await read('r.txt', '-r more/r.txt\nb==${RELEASE}', {
    'more/r.txt': '-c limits.txt\n-e ./library[extra]',
    'more/limits.txt': '',
    'more/library/setup.py': '',
  });
  expect(requirements?.text).toBe('-c "ROOT/more/limits.txt"\nROOT/more/library[extra]\nb==${RELEASE}\n');
  expect(requirements?.written[0]).toContain('b==2.0');
});

test.each([
  ['r.yml', '- src: [https://token@example.com', 'not valid YAML'],
  ['r.yml', '- *missing', 'not valid YAML'],
  ['r.yml', 'role: []', 'neither format'],
  ['r.yml', '- include: r.yml', 'includes itself'],
  ['r.yml', '- vendor/lost.tar.gz', 'does not exist'],
  ['r.yml', '- src: ./', 'names the folder'],
  ['r.txt', '-r lost.txt', '"lost.txt", which is no file'],
])('%s with %j is refused: %s', async (path, text, cause) => {
  const message = expect.toSatisfy((value: string) => value.includes(cause) && !value.includes('token'));
  await expect(read(path, text)).rejects.toMatchObject({
    problems: [{ code: 'invalid_requirements', path, message }],
  });
});
