import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { temporaryFolder } from '../support/grain.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { needsRoot } from '../support/skips.ts';
import { makeKey } from '../support/sshd.ts';
import { ansiblesInPass } from '../support/tools.ts';
import { startHost } from './host.ts';
import { type Layout, LAYOUTS } from './layouts.ts';

async function runByHand(
  { folder = '.', playbook, args = [], vaults = {}, install = [] }: Layout,
  origin: string,
  key: string,
  PATH: string,
) {
  const HOME = await temporaryFolder();
  await execa('git', ['clone', origin, join(HOME, 'clone')]);
  const cwd = join(HOME, 'clone', folder);
  const env = {
    ...{ PATH, HOME, LANG: 'C.UTF-8', ANSIBLE_SHOW_CUSTOM_STATS: 'true', ANSIBLE_HOST_KEY_CHECKING: 'false' },
    ANSIBLE_SSH_COMMON_ARGS: '-o UserKnownHostsFile=/dev/null -o ControlPersist=2s',
    ANSIBLE_PIPELINING: 'true',
    // By default Ansible checks for results every millisecond, which takes CPU from the other tests.
    ANSIBLE_INTERNAL_POLL_INTERVAL: '0.01',
  };
  const options = { cwd, env, extendEnv: false, stdin: 'ignore' } as const;
  for (const [id, password] of Object.entries(vaults)) await writeFile(join(cwd, `.vault-${id}`), password);
  for (const words of install) await execa('ansible-galaxy', words, options);
  const { stdout } = await execa(
    'ansible-playbook',
    [playbook, ...args, '-u', 'deploy', '--private-key', key],
    options,
  );
  const tasks = stdout
    .split(/^(?:TASK|RUNNING HANDLER) \[/m)
    .slice(1)
    .flatMap((part) =>
      [...part.matchAll(/^(ok|changed|skipping): \[(\w+)\]/gm)].map(
        ([, status, host]) => `${part.split(']')[0]}: ${host} ${status}`,
      ),
    );
  return { tasks: tasks.sort(), outputs: JSON.parse(/RUN: (.*)/.exec(stdout)?.[1] ?? '{}') };
}

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  const PATH = [bin, process.env.PATH].join(delimiter);
  let server: TestServer;
  beforeAll(async () => {
    server = await startTestServer({ env: { ...process.env, PATH } });
  });

  test.for(Object.keys(LAYOUTS))('%s deploys as it does by hand', async (name, context) => {
    needsRoot(context);
    const key = await makeKey();
    const [web, db] = await Promise.all([startHost(key), startHost(key)]);
    const takeFiles = async () => ({ web: await web.takeFiles(), db: await db.takeFiles() });
    const layout = await LAYOUTS[name]({ web: web.port, db: db.port });
    const credentials = [
      {
        name: 'key',
        cloud_type: 'ssh',
        credential_data: { username: 'deploy', private_key: key.privateKey },
      },
      ...Object.entries(layout.vaults ?? {}).map(([id, password]) => ({
        name: id,
        cloud_type: 'vault',
        credential_data: { password, vault_id: id },
      })),
    ];
    const site = ansibleGrain(join(layout.folder ?? '.', layout.playbook), {
      'command-arguments': layout.args?.join(' '),
      authentication: credentials.map((credential) => credential.name),
    });
    const outputs = { all: { value: '{{ .grains.site.outputs }}' } };
    const space = await server.createSpace({
      ...layout.files,
      'blueprints/site.yaml': blueprint({ grains: { site }, outputs }),
    });
    for (const credential of credentials)
      await server.call('POST', `${space.path}/settings/credentialstore`, credential);

    const byHand = {
      ...(await runByHand(layout, space.repository.path, key.path, PATH)),
      files: await takeFiles(),
    };
    expect([...Object.values(byHand.files.web), ...Object.values(byHand.files.db)].join()).toContain(
      layout.proof,
    );

    const environment = await space.launch('site');
    expect((await environment.settled()).computed_status, await environment.log('site')).toBe('Active');
    const [run] = await environment.runs();
    const { tasks } = await server.call('GET', `${environment.path}/runs/${run.id}/tasks`);
    const word = ({ status, changed }) => (changed ? 'changed' : status.replace('skipped', 'skipping'));
    expect({
      tasks: tasks.map((task) => `${task.task}: ${task.host} ${word(task)}`).sort(),
      outputs: (await environment.outputs()).all,
      files: await takeFiles(),
    }).toEqual(byHand);
    expect(await environment.log('site')).not.toContain('GRAINYARD_ISOLATION');
  });
});
