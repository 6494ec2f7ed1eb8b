import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, playbook } from '../../../support/client.ts';
import { createTestDatabase } from '../../../support/database.ts';
import { startServerProcess } from '../../../support/processes.ts';
import { temporaryDirectory } from '../../../support/server.ts';

test('GRAINYARD_WARM_ANSIBLE=false starts playbooks cold', async () => {
  const server = await startServerProcess({
    DATABASE_URL: await createTestDatabase(),
    GRAINYARD_DATA_DIR: await temporaryDirectory(),
    GRAINYARD_SECRET_KEY: '0'.repeat(64),
    GRAINYARD_WARM_ANSIBLE: 'false',
  });
  const space = await server.createSpace({
    'site.yml': playbook(),
    'blueprints/one.yaml': blueprint({ grains: { it: ansibleGrain('site.yml') } }),
  });
  const environment = await space.launch('one');
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(await environment.log('it')).toContain('Cold start: the warm runner is turned off.');
  await server.kill('SIGTERM');
});
