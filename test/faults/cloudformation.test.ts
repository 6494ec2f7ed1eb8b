import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../support/cleanup.ts';
import { blueprint } from '../support/client.ts';
import { createTestDatabase } from '../support/database.ts';
import { REGION, startMoto, TEMPLATE } from '../support/moto.ts';
import { startServerProcess } from '../support/processes.ts';

test('after kill -9 in mid-creation a stack can be ended, or reconciled, previewed, updated, checked and ended', async () => {
  const moto = await startMoto();
  const server = await startServerProcess({
    ...moto.env,
    GRAINYARD_PASS_ENV: 'AWS_ENDPOINT_URL,AWS_EC2_METADATA_DISABLED',
    DATABASE_URL: await createTestDatabase(),
    GRAINYARD_SECRET_KEY: randomBytes(32).toString('hex'),
    GRAINYARD_DATA_DIR: await temporaryDirectory(),
    GRAINYARD_LEASE_SECONDS: '3',
  });
  const spec = {
    ...{ source: { path: 'stack.yaml' }, region: REGION, authentication: ['aws'] },
    ...{ inputs: { Word: '{{ .inputs.word }}' }, outputs: ['Said', 'Stack'] },
  };
  const space = await server.createSpace({
    'stack.yaml': TEMPLATE,
    'blueprints/app.yaml': blueprint({
      inputs: { word: {} },
      outputs: { stack: { value: '{{ .grains.note.outputs.Stack }}' } },
      grains: { note: { kind: 'cloudformation', spec } },
    }),
  });
  const credential = {
    name: 'aws',
    cloud_type: 'aws',
    credential_data: { key: 'dummy', secret: 'dummy-secret' },
  };
  await server.call('POST', `${space.path}/settings/credentialstore`, credential);

  const [kept, ended] = [
    await space.launch('app', { word: 'slow 1' }),
    await space.launch('app', { word: 'slow 2' }),
  ];
  const statuses = async () => (await moto.stacks('')).map(({ StackStatus }) => StackStatus);
  await expect.poll(statuses).toEqual(['CREATE_IN_PROGRESS', 'CREATE_IN_PROGRESS']);
  await server.kill();
  // Only the killed runs need a short lease, which a busy machine could make a later run lose.
  await server.start({ GRAINYARD_LEASE_SECONDS: '30' });
  for (const environment of [kept, ended])
    expect((await environment.settled()).computed_status).toBe('Active With Error');

  const [end, reconcile] = await Promise.all([ended.end(), kept.operate({ kind: 'reconcile' })]);
  expect([end.computed_status, reconcile.status]).toEqual(['Ended', 'succeeded']);
  const { stack } = await kept.outputs();
  expect(await moto.stacks('')).toMatchObject([{ StackName: stack, StackStatus: 'CREATE_COMPLETE' }]);

  expect(await kept.operate({ kind: 'preview', inputs: { word: 'two' } })).toMatchObject({
    grains: [{ changes: [{ target: 'Note', summary: 'update' }] }],
  });
  expect(await moto.readNote(stack)).toBe('slow 1');
  await kept.operate({ kind: 'update', inputs: { word: 'two' } });
  expect(await moto.readNote(stack)).toBe('two');

  await moto.editNote(stack, 'by hand');
  expect(await kept.operate({ kind: 'drift_check' })).toMatchObject({
    drift_detected: true,
    grains: [{ changes: [{ target: 'Note', summary: 'modified /Value' }] }],
  });
  await kept.operate({ kind: 'reconcile' });
  expect(await moto.readNote(stack)).toBe('two');

  expect((await kept.end()).computed_status).toBe('Ended');
  expect([await moto.stacks(''), await moto.readNote(stack)]).toEqual([[], undefined]);
});
