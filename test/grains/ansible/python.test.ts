import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { exporting, playbook } from '../../support/client.ts';
import { runGrain, temporaryFolder } from '../../support/grain.ts';
import { defaultAnsible } from '../../support/tools.ts';
import { importable, printed, writeWheel } from './packages.ts';

const bin = defaultAnsible.bin;
const launcher = join(bin, 'ansible-playbook');

/** A virtualenv that ignores the user's packages, and a launcher that ignores PYTHONPATH. */
async function installAsPipx(folder: string) {
  await execa(join(bin, 'python3'), ['-m', 'venv', '--without-pip', join(folder, 'venv')]);
  const python = join(folder, 'venv/bin/python');
  const ask = ['-c', 'import site; print(site.getsitepackages()[0])'];
  const [theirs, ours] = [await execa(join(bin, 'python3'), ask), await execa(python, ask)];
  await writeFile(join(ours.stdout, 'ansible.pth'), theirs.stdout);
  return (await readFile(launcher, 'utf8')).replace(/.*/, `#!${python} -E`);
}

test.each([
  ['by pipx', installAsPipx],
  ["behind a version manager's stand-in", () => Promise.resolve(`#!/bin/sh\nexec '${launcher}' "$@"\n`)],
])(
  'an Ansible installed %s sees required libraries and those that a script installed',
  async (_, install) => {
    const folder = await temporaryFolder();
    await mkdir(join(folder, 'bin'));
    await writeFile(join(folder, 'bin/ansible-playbook'), await install(folder), { mode: 0o755 });
    const { outcome } = await runGrain({
      env: { PATH: `${folder}/bin:${bin}:/usr/bin:/bin` },
      spec: 'scripts: { pre-ansible-run: { source: { path: install.sh } } }',
      files: {
        ...importable,
        'install.sh': `pip3 install ${await writeWheel(folder, 'rye')}`,
        'requirements.txt': await writeWheel(folder, 'oats'),
        'site.yml': playbook(exporting({ found: "{{ query('importable', 'rye', 'oats', 'millet') }}" })),
      },
    });
    expect(outcome).toEqual({ exitCode: 0, outputs: { found: [true, true, false] }, warnings: [] });
  },
);

test("an Ansible installed with pip's --user keeps its libraries, behind those that a grain installs", async () => {
  const folder = await temporaryFolder();
  const wheels = [await writeWheel(folder, 'rye'), await writeWheel(folder, 'oats')];
  await execa(join(bin, 'pip3'), ['install', '--user', '--no-index', ...wheels], {
    env: { PYTHONUSERBASE: folder },
  });
  await writeFile(join(folder, 'bin/ansible-playbook'), await readFile(launcher), { mode: 0o755 });
  const { outcome } = await runGrain({
    env: { PATH: `${folder}/bin:${bin}:/usr/bin:/bin` },
    spec: 'scripts: { pre-ansible-run: { source: { path: install.sh } } }',
    files: {
      'install.sh': `pip3 install ${await writeWheel(folder, 'oats', '2.0')}`,
      'site.yml': playbook(exporting({ found: printed('rye; oats') })),
    },
  });
  expect(outcome).toEqual({ exitCode: 0, outputs: { found: 'rye 1.0\noats 2.0' }, warnings: [] });
  expect(await readdir(join(folder, 'lib'), { recursive: true })).toContainEqual(
    expect.stringContaining('oats-1.0.dist-info'),
  );
});

test("a grain's install replaces a library in Ansible's virtualenv, also in one that sees the machine's packages", async () => {
  const folder = await temporaryFolder();
  const python = join(folder, 'bin/python3');
  await execa(join(bin, 'python3'), ['-m', 'venv', '--without-pip', '--system-site-packages', folder]);
  const ask = ['-c', 'import site; print(site.getsitepackages()[0])'];
  const [theirs, ours] = [await execa(join(bin, 'python3'), ask), await execa(python, ask)];
  await writeFile(join(ours.stdout, 'ansible.pth'), `import site; site.addsitedir("${theirs.stdout}")`);
  await writeFile(join(ours.stdout, 'oats.py'), 'def main(): print("the virtualenv\'s")');
  const script = (await readFile(launcher, 'utf8')).replace(/.*/, `#!${python}`);
  await writeFile(join(folder, 'bin/ansible-playbook'), script, { mode: 0o755 });
  const { outcome } = await runGrain({
    env: { PATH: `${folder}/bin:${bin}:/usr/bin:/bin` },
    spec: 'scripts: { pre-ansible-run: { source: { path: install.sh } } }',
    files: {
      'install.sh': `python3 -m pip install ${await writeWheel(folder, 'oats', '2.0')}`,
      'site.yml': playbook(exporting({ found: printed('oats') })),
    },
  });
  expect(outcome.outputs).toEqual({ found: 'oats 2.0' });
});

test('an install into a virtualenv or a chosen folder stays there', async () => {
  const wheel = await writeWheel(await temporaryFolder(), 'rye');
  const { outcome } = await runGrain({
    spec: 'scripts: { pre-ansible-run: { source: { path: install.sh } } }',
    files: {
      ...importable,
      'install.sh': [
        'set -e',
        'python3 -m venv --without-pip --system-site-packages own',
        `own/bin/python -m pip install ${wheel}`,
        `pip3 install --target chosen ${wheel}`,
      ].join('\n'),
      'site.yml': playbook(
        exporting({ own: printed('~/own/bin/rye'), chosen: printed('ls ~/chosen/*.py | wc -l') }),
        exporting({ shared: "{{ query('importable', 'rye') }}" }),
      ),
    },
  });
  expect(outcome.outputs).toEqual({ own: 'rye 1.0', chosen: expect.stringContaining('1'), shared: [false] });
});
