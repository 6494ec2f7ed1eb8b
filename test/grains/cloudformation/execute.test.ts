import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { credentialVariables } from '../../../src/agent/credentials.ts';
import { nameStack } from '../../../src/grains/cloudformation/record.ts';
import type { Run } from '../../../src/grains/sdk/run.ts';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';
import { REGION, startMoto, TEMPLATE } from '../../support/moto.ts';
import { kind, prepareGrain } from './setup.ts';

const moto = await startMoto();
const KEYS = { type: 'aws', name: 'aws', accessKeyId: 'dummy', secretAccessKey: 'dummy' } as const;

/** A grain whose runs share nothing but its record. */
function createGrain(files = { 'stack.yaml': TEMPLATE }, spec: object = {}) {
  const identity = { environmentId: randomBytes(6).toString('hex'), stateName: 'data/my db' };
  const grain = { deployment: undefined as unknown, name: nameStack('grainyard', identity), start, run };

  /** Without a word, it is a teardown. */
  async function start(
    word?: string,
    { credentials = [KEYS], dryRun, signal, env, ...more }: Record<string, never> = {},
  ) {
    const phase = word === undefined ? 'destroy' : 'deploy';
    const { job } = prepareGrain({ inputs: { Word: word }, ...spec, ...more }, {}, phase);
    const { workspace, log } = await createWorkspace({ files, signal, env: { ...env, ...moto.env } });
    const variables = await credentialVariables(credentials, workspace.scratch, workspace.env);
    const context = {
      ...{ ...workspace, ...identity, phase, dryRun, credentials, deployment: grain.deployment },
      env: { ...workspace.env, ...variables },
      run: (command) => workspace.run({ ...command, env: { ...variables, ...command.env } }),
      tags: new Map([['owner', 'web team']]),
      saveDeployment: (record) => Promise.resolve(void (grain.deployment = record)),
    } as unknown as Run;
    return { done: kind.execute(JSON.parse(JSON.stringify(job)), context).finally(workspace.close), log };
  }

  async function run(...args: Parameters<typeof start>) {
    const { done, log } = await start(...args);
    return { ...(await done), log: log() };
  }

  return grain;
}

test('a failed creation gives its reason and is made anew, and a cancel stops an update', async () => {
  const grain = createGrain();
  const failed = await grain.run('broken');
  expect(failed.error).toEqual({
    code: 'stack_failed',
    message: `The stack ${grain.name} ended as ROLLBACK_COMPLETE.\nNote (AWS::SSM::Parameter): User is not authorized to perform: ssm:PutParameter`,
    hint: expect.stringContaining('IAM policy'),
  });

  const created = await grain.run('one');
  expect(created).toMatchObject({
    outputs: { Said: 'one' },
    changes: [{ target: 'Note', summary: 'create' }],
  });
  expect(created.log).toMatch(/made anew[^]*CREATE_COMPLETE +AWS::SSM::Parameter +Note/);
  expect(await moto.stacks(grain.name)).toMatchObject([{ Tags: [{ Key: 'owner', Value: 'web team' }] }]);

  const cancel = new AbortController();
  const { done, log } = await grain.start('slow update', { signal: cancel.signal });
  await expect.poll(log).toContain('UPDATE_IN_PROGRESS');
  cancel.abort();
  await done.catch(() => undefined);
  expect(await moto.stacks(grain.name)).toMatchObject([{ StackStatus: 'UPDATE_ROLLBACK_COMPLETE' }]);
  expect(await moto.readNote(grain.name)).toBe('one');

  expect(await grain.run('one', { region: 'us-east-2' })).toMatchObject({
    error: { code: 'region_changed' },
    changedNothing: true,
  });
});

test('a creation that goes on after its machine died is waited for', async () => {
  const grain = createGrain();
  const { Id, StackId } = await moto.cloudFormation.createChangeSet({
    ...{
      StackName: grain.name,
      ChangeSetName: 'grainyard-1',
      ChangeSetType: 'CREATE',
      TemplateBody: TEMPLATE,
    },
    Parameters: [{ ParameterKey: 'Word', ParameterValue: 'slow creation' }],
  });
  await moto.cloudFormation.executeChangeSet({ ChangeSetName: Id });
  grain.deployment = { region: REGION, name: grain.name, id: StackId, uploads: [] };
  const { done, log } = await grain.start('slow creation');
  await expect.poll(log).toContain('Waiting');
  await moto.cloudFormation.signalResource({
    StackName: StackId,
    LogicalResourceId: 'Note',
    UniqueId: '1',
    Status: 'SUCCESS',
  });
  expect(await done).toMatchObject({ outputs: { Said: 'slow creation' }, warnings: [] });
  expect(await moto.stacks(grain.name)).toMatchObject([{ StackId }]);
});

test('a stack that the grain did not create is neither updated nor deleted', async () => {
  const grain = createGrain();
  const Parameters = [{ ParameterKey: 'Word', ParameterValue: 'theirs' }];
  await moto.cloudFormation.createStack({ StackName: grain.name, TemplateBody: TEMPLATE, Parameters });
  expect((await grain.run('ours')).error?.code).toBe('stack_not_owned');
  const ended = await grain.run();
  expect([ended.error, ended.log]).toEqual([undefined, expect.stringContaining('left alone')]);
  expect(await moto.readNote(grain.name)).toBe('theirs');
});

test("a role deploys to its own account, and teardown insists on the stack's account", async () => {
  const grain = createGrain();
  const credentials = [{ ...KEYS, roleArn: 'arn:aws:iam::210987654321:role/deploy', externalId: 'lab' }];
  expect((await grain.run('far', { credentials })).outputs.Said).toBe('far');
  expect(grain.deployment.id).toContain(`${REGION}:210987654321:`);
  expect((await grain.run()).error?.code).toBe('wrong_account');
  expect(await grain.run(undefined, { credentials, region: 'us-east-2' })).toMatchObject({
    changes: [{ target: 'Note', summary: 'delete' }],
    log: expect.stringContaining('DELETE_COMPLETE'),
  });
});

test('large and nested templates go through the bucket, and teardown removes them', async () => {
  await moto.s3.createBucket({ Bucket: 'templates' });
  const keys = async () =>
    (await moto.s3.listObjectsV2({ Bucket: 'templates' })).Contents?.map(({ Key }) => Key);
  const parent = `# ${'long '.repeat(11_000)}
Parameters: { Word: { Type: String } }
Resources:
  Child:
    Type: AWS::CloudFormation::Stack
    Properties: { TemplateURL: parts/child.yaml, Parameters: { Word: !Ref Word } }
`;
  const grain = createGrain(
    { 'stack.yaml': parent, 'parts/child.yaml': TEMPLATE },
    { 'template-storage': { 'bucket-name': 'templates', 'key-prefix': 'lab/' }, tags: { 'auto-tag': false } },
  );
  const { error, resources } = await grain.run('deep');
  expect([error, resources?.map(({ name }) => name)]).toEqual([undefined, ['Child', 'Child/Note']]);
  expect((await moto.stacks(grain.name)).flatMap(({ Tags = [] }) => Tags)).toEqual([]);
  expect(await keys()).toEqual(Array(2).fill(expect.stringContaining(`lab/${grain.name}/`)));
  expect((await grain.run()).warnings).toEqual([]);
  expect([await keys(), await moto.stacks(grain.name)]).toEqual([undefined, []]);
});

test('a preview of a new stack from a URL in S3 leaves nothing', async () => {
  await moto.s3.createBucket({ Bucket: 'published' });
  await moto.s3.putObject({ Bucket: 'published', Key: 'stack.yaml', Body: TEMPLATE });
  const grain = createGrain({}, { source: { path: 'https://published.s3.amazonaws.com/stack.yaml' } });
  expect(await grain.run('new', { dryRun: 'preview' })).toMatchObject({
    changes: [{ target: 'Note', summary: 'create' }],
    unknownOutputs: 'all',
  });
  expect([await moto.stacks(grain.name), grain.deployment]).toEqual([[], undefined]);
});

test("the keys in the agent's home are not used, and the grain can still end", async () => {
  const home = await temporaryFolder();
  await mkdir(join(home, '.aws'));
  await writeFile(
    join(home, '.aws/credentials'),
    '[default]\naws_access_key_id=dummy\naws_secret_access_key=dummy\n',
  );
  const grain = createGrain();
  const { error } = await grain.run('one', { credentials: [], env: { HOME: home } });
  expect(error?.code).toBe('aws_credentials_missing');
  const ended = await grain.run(undefined, { credentials: [] });
  expect([ended.error, ended.warnings[0]?.code]).toEqual([undefined, 'stack_not_checked']);
});
