import { expect, test } from 'vitest';
import { blueprint, grainStates } from '../../support/client.ts';
import { startTestServer } from '../../support/server.ts';

test("a command's outputs reach later grains and destroy, and its secrets no log", async () => {
  const make = '.grains.first.activities.deploy.commands.make';
  const first = {
    files: [{ source: 'assets', path: 'scripts/make.sh' }],
    activities: {
      deploy: {
        commands: [{ name: 'make', command: 'source make.sh {{ .inputs.key }}', outputs: ['COUNT'] }],
      },
      destroy: { commands: [`echo removing {{ ${make}.outputs.COUNT }}`] },
    },
  };
  const command = `echo {{ ${make}.output }} $(( {{ .grains.first.outputs.COUNT }} + 1 ))`;
  const second = { activities: { deploy: { commands: [{ name: 'add', command }] } } };
  const server = await startTestServer();
  const space = await server.createSpace({
    'scripts/make.sh': 'echo "key $1" >&2; echo "it\'s made"; export COUNT=${#1}',
    'blueprints/app.yaml': blueprint({
      inputs: { key: { sensitive: true } },
      outputs: { result: { value: '{{ .grains.second.activities.deploy.commands.add.output }}' } },
      grains: {
        first: { kind: 'shell', spec: first },
        second: { kind: 'shell', 'depends-on': 'first', spec: second },
      },
    }),
  });

  const environment = await space.launch('app', { key: "hush '$(hush)" });
  expect(grainStates(await environment.settled())).toEqual({ first: 'Deployed', second: 'Deployed' });
  expect(await environment.outputs()).toEqual({ result: "it's made 14" });
  expect(await environment.log('first')).toContain('key ');
  expect(await environment.log('first')).not.toContain('hush');
  await environment.end();
  expect(await environment.log('first')).toContain('removing 13');
});
