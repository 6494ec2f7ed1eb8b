import { spawn } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createCanary, readFilesIn, sampleCommandLines } from '../support/canary.ts';
import {
  ansibleGrain,
  blueprint,
  exporting,
  grainStates,
  nestedGrain,
  playbook,
  shellGrain,
} from '../support/client.ts';
import { startReceiver } from '../support/receiver.ts';
import { startServerWithRoutes } from '../support/routes.ts';
import { temporaryDirectory } from '../support/server.ts';
import { requireTool, terraform } from '../support/tools.ts';

const canaries = {
  input: createCanary(),
  parameter: createCanary(),
  credential: createCanary(),
  output: createCanary(),
};
const leaksIn = (places: (readonly [string, string])[]) =>
  places.flatMap(([place, content]) =>
    Object.entries(canaries).flatMap(([name, { isIn }]) =>
      isIn(content) ? [`${name} in ${place}: ${content.split('\n').find(isIn)?.slice(0, 2000) ?? ''}`] : [],
    ),
  );

const inputs = { a: '{{ .inputs.secret }}', b: '{{ .params.secret }}' };
const declared = { secret: { type: 'string', sensitive: true } };
const given = { inputs, authentication: ['login'] };

const printing = `for S in {{ .inputs.secret }} {{ .params.secret }} "$LOGIN" "$(cat "$LOGIN_FILE")"; do
  echo "$S"; printf '%q\\n' "$S"; (set -x; : "$S")
  for n in 1 50 54; do printf "%\${n}s%s and more" . "$S" | base64; done
done; env; cat "$GRAINYARD_INPUTS_FILE"; echo`;

const tasks = playbook(
  { set_fact: { all: ['{{ a }}', '{{ b }}', "{{ lookup('env', 'LOGIN') }}"] } },
  {
    name: 'Print {{ a }}',
    debug: {
      msg: ['', '| to_json', '| to_json | to_json', '| to_yaml', '| b64encode', '| urlencode', '| quote'].map(
        (filter) => `{{ item ${filter} }}`,
      ),
    },
    loop: '{{ all }}',
  },
  // Ansible itself puts a task's environment on a command line.
  {
    shell: 'echo "$BY_AUTHOR"; printf "%50s%s" . "$BY_AUTHOR" | base64',
    environment: { BY_AUTHOR: '{{ a }}' },
  },
  exporting({ copy: '{{ b }}' }),
  { fail: { msg: "Refused {{ all | string }} {{ all | join(' ') }}" } },
);

const module = `
  variable "a" { type = string }
  variable "b" { type = string }
  resource "terraform_data" "shown" {
    input = [var.a, jsonencode(var.b), urlencode(var.a), base64encode("x\${var.b}")]
  }
  output "copy" { value = var.a }
  resource "terraform_data" "failing" {
    depends_on = [terraform_data.shown]
    provisioner "local-exec" {
      environment = { A = var.a, B = var.b }
      command     = "echo \\"$A\\"; printf '%50s%s' . \\"$B\\" | base64; echo \\"$LOGIN\\"; exit 1"
    }
  }`;

function filesFor(kind: string, outside: string) {
  const keep = `cd ${outside}; export MADE=$(cat made); echo "$LOGIN" >>kept; echo {{ .params.secret }} >>kept`;
  return {
    'play.yaml': tasks,
    'module/main.tf': module,
    'blueprints/inner.yaml': blueprint({
      inputs: { secret: { type: 'string' } },
      grains: { shell: shellGrain({ name: 'print', command: printing }, { ...given, destroy: printing }) },
      outputs: { printed: { value: '{{ .grains.shell.activities.deploy.commands.print.output }}' } },
    }),
    'blueprints/all.yaml': blueprint({
      inputs: declared,
      grains: {
        nested: nestedGrain('blueprints/inner.yaml', { secret: '{{ .inputs.secret }}' }),
        shell: shellGrain(`${printing}; echo {{ .inputs.secret | upcase }} "$LOGIN"; exit 1`, given),
        ansible: ansibleGrain('play.yaml', { ...given, 'command-arguments': '-vvv', outputs: ['copy'] }),
        terraform: { kind, spec: { source: { path: 'module' }, ...given, 'auto-approve': false } },
        earlier: shellGrain({ name: 'keep', command: keep, outputs: ['MADE'] }, given),
        short: shellGrain('true', { authentication: ['pin'] }),
        // No template and no credential tells it of what it finds.
        later: shellGrain(`cat ${outside}/kept ${outside}/made`, { dependsOn: 'earlier' }),
        gated: shellGrain('true', {
          approvals: [
            { name: 'go', message: 'Use {{ .inputs.secret }} or {{ .params.secret | url_encode }}?' },
          ],
        }),
      },
      outputs: {
        made: { value: '{{ .grains.earlier.outputs.MADE }}', sensitive: true },
        printed: { value: '{{ .grains.nested.outputs.printed }}' },
        derived: { value: '{{ .inputs.secret | slice: 0, 20 }}' },
      },
    }),
  };
}

test('secrets go through every kind of grain and turn up nowhere, though a planted copy does', async () => {
  const { kind, bin } = terraform;
  const [outside, TMPDIR, dataDir] = await Promise.all([0, 1, 2].map(() => temporaryDirectory()));
  await writeFile(join(outside, 'made'), canaries.output.secret);
  const logged: string[] = [];
  const { server, routes } = await startServerWithRoutes({
    dataDir,
    env: { ...process.env, TMPDIR, PATH: [bin, process.env.PATH].join(delimiter) },
    passEnv: ['TMPDIR'],
    // A warm playbook's arguments are on no command line.
    warm: false,
    log: pino({ level: 'debug' }, { write: (line) => logged.push(line) }),
  });
  const space = await server.createSpace(filesFor(kind, outside));
  vi.stubEnv('TMPDIR', TMPDIR);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { calls, events, url } = await startReceiver();
  const sampled = sampleCommandLines();
  const commandLines = () => [...sampled].filter((line) => !line.includes('BY_AUTHOR=')).join('\n');

  const places: (readonly [string, string])[] = [];
  const send = async (method: string, path: string, body?: unknown) => {
    const reply = await server.call(method, path, body);
    places.push([path, JSON.stringify(reply)]);
    return reply;
  };
  const { secret } = canaries.credential;
  await send('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });
  await send('POST', `${space.path}/subscriptions`, { name: 'all', target: { web_hook: url } });
  await send('POST', '/api/settings/parameters', {
    name: 'secret',
    value: canaries.parameter.secret,
    sensitive: true,
  });
  await send('POST', '/api/settings/credentialstore', {
    name: 'login',
    cloud_type: 'generic',
    credential_data: { env: { LOGIN: secret }, files: { LOGIN_FILE: secret } },
  });
  await send('POST', '/api/settings/credentialstore', {
    name: 'pin',
    cloud_type: 'generic',
    credential_data: { env: { PIN: '12' } },
  });
  const { id } = await send('POST', `${space.path}/environments`, {
    blueprint_name: 'all',
    inputs: { secret: canaries.input.secret },
  });
  const environment = server.environmentAt(space.path, id);

  /** Calls every GET route whose parameters are known here, but the one that reveals state. The stream of events is read last. */
  async function collect() {
    const known = { space: space.name, id, name: 'secret' };
    const runs = await environment.runs();
    const paths = routes
      .filter(
        ({ method, url: route }) =>
          method === 'GET' && route.startsWith('/api') && !/\/(state|events)$/.test(route),
      )
      .flatMap(({ url: route }) =>
        runs.map((run) =>
          route.replace(/:(\w+)/g, (all, name: string) =>
            /^run/.test(name) ? run.id : (known[name] ?? all),
          ),
        ),
      );
    for (const path of new Set([...paths, '/api/settings/credentialstore/login']))
      if (!path.includes(':')) places.push([path, (await server.request('GET', path)).text]);
    const dump = await execa(requireTool('postgresql/bin/pg_dump'), [server.options.databaseUrl]);
    places.push(['the dump', dump.stdout], ...(await readFilesIn(dataDir)), ...(await readFilesIn(TMPDIR)));
  }

  const pending = async () => (await send('GET', `${environment.path}/approvals`)).approvals;
  await expect.poll(pending).toHaveLength(2);
  for (const approval of await pending())
    await send('POST', `${environment.path}/approvals/${approval.id}`, { decision: 'approve' });
  const settled = await environment.settled();
  const failed = Object.entries(grainStates(settled)).filter(([, state]) => state !== 'Deployed');
  expect(failed.map(([path]) => path)).toEqual(['shell', 'ansible', 'terraform']);
  for (const grain of ['shell', 'ansible', 'terraform', 'nested/shell', 'later'])
    expect(await environment.log(grain), grain).toContain('******');
  expect(await environment.log('short')).toContain('shorter than 3 characters');
  expect(await environment.log('later')).not.toContain('shorter');
  expect(JSON.stringify(settled.state)).toContain('Refused');
  await collect();

  expect((await environment.end()).computed_status).toBe('Ended');
  await expect.poll(events).toContain('EnvironmentEnded');
  await collect();
  await send('GET', `${environment.path}/events`);
  places.push(
    ['webhooks', JSON.stringify(calls)],
    ['the server log', logged.join('')],
    ['command lines', commandLines()],
  );
  expect(leaksIn(places)).toEqual([]);
  expect(commandLines()).toMatch(/ansible-playbook.*-vvv/);
  expect(logged.join()).toContain(environment.path);
  for (const end of ['/log', '/tasks', '/events', '/outputs', '/audit'])
    expect(
      places.some(([place]) => place.endsWith(end)),
      end,
    ).toBe(true);

  // The same search, after copies are planted where the product would have had to put them.
  const wrapped = Buffer.from(`${' '.repeat(50)}${secret.slice(0, 20)}`)
    .toString('base64')
    .replace(/.{76}/, '$&\n');
  await server.sql(`UPDATE log_chunks SET data = '${wrapped}' WHERE "offset" = 0`);
  await Promise.all(
    [dataDir, TMPDIR].map((folder) => writeFile(join(folder, 'planted'), encodeURIComponent(secret))),
  );
  const planted = spawn('sh', ['-c', 'read line', secret]);
  onTestFinished(() => void planted.kill());
  await expect.poll(() => canaries.credential.isIn(commandLines())).toBe(true);
  await collect();
  const found = leaksIn(places).join('\n');
  for (const place of ['the dump', '/log', join(dataDir, 'planted'), join(TMPDIR, 'planted')])
    expect(found).toContain(`${place}: `);
});
