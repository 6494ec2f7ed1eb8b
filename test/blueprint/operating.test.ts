import { expect, test } from 'vitest';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { ansibleGrain, blueprint } from '../support/client.ts';

const source = { path: 'backup.yml' };

test.each([
  [{ actions: { backup: { source, schedule: '0 25 * * *' } } }, 'invalid_cron'],
  [{ actions: { backup: { source, schedule: '0 2 * * *', timezone: 'Berlin' } } }, 'invalid_timezone'],
  [{ actions: { backup: { source, schedule: '0 2 * * *', parameters: { keep: {} } } } }, 'missing_input'],
  [{ actions: { backup: { source, shedule: '0 2 * * *' } } }, 'misspelt_key'],
  [{ actions: { backup: { source, timeout: '5m' } } }, 'invalid_value'],
  [{ actions: { backup: { source, inputs: { a: '{{ .inputs.nothing }}' } } } }, 'undeclared_input'],
  [{ watch: ['../outside'] }, 'invalid_value'],
  [{ watch: ['!docs'] }, 'invalid_value'],
  [{ preview: 'sometimes' }, 'invalid_value'],
])('a grain with %j is refused, at its line', (spec, code) => {
  const { errors } = readBlueprint(blueprint({ grains: { a: ansibleGrain('site.yml', spec) } }), kinds);
  expect(errors).toMatchObject([{ code, line: expect.any(Number) }]);
});
