import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();
const grains = { a: shellGrain('true') };
const app = (fields: object) => ({ 'blueprints/app.yaml': blueprint({ grains, ...fields }) });

test('"" is the default unless inputs are exact, and then stays empty when the input is declared anew', async () => {
  const space = await server.createSpace(app({ inputs: { suffix: { default: '-dev' } } }));
  const valueIn = async (environment) => (await environment.settled()).definition.inputs[0].value;
  const [usual, exact] = await Promise.all(
    [{}, { exact_inputs: true }].map((more) => space.launch('app', { suffix: '' }, more)),
  );
  expect([await valueIn(usual), await valueIn(exact)]).toEqual(['-dev', '']);

  await space.repository.commit(
    app({ inputs: { suffix: { default: '-qa' }, port: { type: 'number', default: 1 } } }),
  );
  expect((await server.call('GET', `${exact.path}/input_form?latest=true`)).inputs).toMatchObject([
    { name: 'suffix' },
    { name: 'port', type: 'number' },
  ]);
  await exact.operate({ kind: 'update', latest: true });
  await usual.operate({ kind: 'update', inputs: { suffix: '' }, exact_inputs: true });
  expect([await valueIn(usual), await valueIn(exact)]).toEqual(['', '']);
});

test('sections follow the inputs given so far, and never hide a required input', async () => {
  const visible = '{% if inputs.backups == "true" %} true {% else %} false {% endif %}';
  const inner = {
    name: 'Backups',
    default_open: false,
    inputs: [{ name: 'bucket', visible }, { name: 'gone' }],
  };
  const space = await server.createSpace(
    app({
      inputs: {
        other: { default: 'x' },
        backups: { default: 'false' },
        bucket: { default: 'b' },
        needed: {},
      },
      customization: {
        'launch-form': {
          categories: [
            { name: 'Main', inputs: [{ name: 'backups' }, { name: 'needed', visible: false }] },
            { name: 'Data', sections: [inner] },
          ],
        },
      },
    }),
  );
  const sectionsFor = async (inputs: object) =>
    (await server.call('POST', `${space.path}/input_forms`, { blueprint_name: 'app', inputs })).sections;
  const main = { name: 'Main', open: true, inputs: ['backups', 'needed'] };
  const rest = { open: true, inputs: ['other'] };
  expect(await sectionsFor({})).toEqual([main, rest]);
  expect(await sectionsFor({ backups: 'true' })).toEqual([
    main,
    { category: 'Data', name: 'Backups', open: false, inputs: ['bucket'] },
    rest,
  ]);
});

test("an environment keeps its commit's instructions, and a missing file is a warning", async () => {
  const space = await server.createSpace({
    ...app({ metadata: { icon: { path: 'gone.svg' } }, instructions: { source: { path: 'help/app.md' } } }),
    'help/app.md': 'First ![map](../map.svg)',
    'map.svg': '<svg/>',
  });
  const environment = await space.launch('app');
  await space.repository.commit({ 'help/app.md': 'Second' });
  await server.call('POST', `${space.path}/repositories/assets/update`);
  expect((await server.call('GET', `${space.path}/catalog/app/presentation`)).instructions.text).toBe(
    'Second',
  );
  expect(await server.call('GET', `${environment.path}/presentation`)).toMatchObject({
    icon: null,
    instructions: { images: { '../map.svg': `data:image/svg+xml;base64,${btoa('<svg/>')}` } },
    warnings: [{ code: 'file_not_shown' }],
  });
});
