import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startInstance } from '../../src/cli/instance.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { requireTool } from '../support/tools.ts';
import { temporaryDirectory } from '../support/server.ts';

const dataDir = await temporaryDirectory();
const token = 'a-token-for-this-test';
const instance = await startInstance(
  readSettings(
    { dataDir, port: '0', concurrency: '8', isolation: 'required', logLevel: 'error' },
    { GRAINYARD_ADMIN_TOKEN: token },
  ),
);
afterAll(() => instance.close());
const server = connectTo(() => instance.url, token);
const keyFile = join(dataDir, 'secret-key');

test("a grain reaches neither the server's files, variables and database nor another run", async () => {
  const meeting = await temporaryDirectory();
  const port = (await readFile(join(dataDir, 'postgres/data/postmaster.pid'), 'utf8')).split('\n')[3];
  const allowed = ['touch ~/own', `test -s ${meeting}/home`];
  const denied = [
    `cat ${keyFile}`,
    `cat ${dataDir}/postgres/password`,
    `ls ${dataDir}/postgres/data`,
    `ls ${dataDir}/mirrors`,
    `touch ${dataDir}/new`,
    `touch ${dataDir}/agent/cache/*/entries`,
    `cat "$(cat ${meeting}/home)/file"`,
    'grep -a VITEST /proc/[0-9]*/environ | grep .',
  ];
  const script = [
    `until test -s ${meeting}/home; do sleep 0.05; done`,
    ...[...allowed, ...denied].map(
      (line, n) => `if (${line}) >/dev/null 2>&1; then echo "could ${String(n)}"; fi`,
    ),
    `${requireTool('postgresql/bin/pg_dump')} -w -h 127.0.0.1 -p ${port} -U grainyard postgres`,
    `touch ${meeting}/done`,
  ];
  const space = await server.createSpace({
    'blueprints/other.yaml': blueprint({
      grains: {
        wait: shellGrain(
          `touch file; pwd >${meeting}/home; until test -e ${meeting}/done; do sleep 0.05; done`,
        ),
      },
    }),
    'blueprints/look.yaml': blueprint({ grains: { look: shellGrain(script.join('\n')) } }),
  });
  const [other, look] = await Promise.all([space.launch('other'), space.launch('look')]);
  await Promise.all([other.settled(), look.settled()]);
  const log = await look.log('look');
  expect(log.match(/could \d+/g)).toEqual(['could 0', 'could 1']);
  expect(log).toContain('no password supplied');
});

test('the agent follows no link out of a workspace', async () => {
  const outside = await temporaryDirectory();
  await writeFile(join(outside, 'stdout'), 'not for the run');
  const reading = (command: string) => shellGrain({ name: 'it', command });
  const output = (grain: string) => ({
    value: `{{ .grains.${grain}.activities.deploy.commands.it.output | default: "none" }}`,
  });
  const commands = [`rm -r ../scratch; ln -s ${outside} ../scratch`, 'true'];
  const space = await server.createSpace({
    'blueprints/links.yaml': blueprint({
      grains: {
        plain: reading('echo own'),
        file: reading(`ln -sf ${keyFile} "\${0%/*}/stdout"`),
        folder: reading(`mv "\${0%/*}" moved; ln -s ${outside} "\${0%/*}"`),
        scratch: { kind: 'shell', spec: { activities: { deploy: { commands } } } },
      },
      outputs: { plain: output('plain'), file: output('file'), folder: output('folder') },
    }),
  });
  const environment = await space.launch('links');
  await environment.settled();
  expect(await environment.outputs()).toEqual({ plain: 'own', file: 'none', folder: 'none' });
  expect(await environment.log('scratch')).toContain('a symbolic link in place of "scratch"');
  expect(await readdir(outside)).toEqual(['stdout']);
});
