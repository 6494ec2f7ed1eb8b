import type { SourceSpec } from '../../blueprint/fields.ts';
import { jsonOf, type RenderedEntry } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { asText } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import { prepareAutoTag } from '../sdk/auto-tag.ts';
import { envVarsOf } from '../sdk/env-vars.ts';
import type { Phase, Prepared } from '../sdk/kind.ts';
import type { CloudFormationJob, StackJob } from './job.ts';
import { checkRegion } from './region.ts';
import { isInS3, renderS3Url } from './s3-source.ts';
import type { CloudFormationSpec } from './spec.ts';

/** The variables that the AWS SDK and its connections read. No other program runs, so the rest are dropped. */
const SETTING = /^(AWS_\w+|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i;
/** These choose neither where requests go, nor an identity of the agent's. */
const OPEN_TO_MEMBERS = /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(DEFAULT_)?REGION)$/;

const MEMBER_HINT =
  'The author of the blueprint can permit a value by listing it in the input\'s "allowed-values".';

export function prepare(
  spec: CloudFormationSpec,
  phase: Phase,
  render: Renderer,
): Prepared<CloudFormationJob> {
  const settings = render.entries(spec['env-vars']).filter(({ name }) => SETTING.test(name));
  settings.forEach(checkSetting);
  const env = envVarsOf(settings);
  const inputs = render.inputs(spec.inputs);
  if (phase === 'destroy') return { job: { env }, inputs };

  const storage = spec['template-storage'];
  const stack: StackJob = {
    template: prepareTemplate(spec.source, render),
    region: prepareRegion(spec.region, render),
    namePrefix: preparePrefix(spec['stack-name-prefix'] ?? '', render),
    isTagged: prepareAutoTag(spec.tags, render) !== undefined,
    parameters: inputs.flatMap(parameterOf),
    storage: storage && prepareStorage(storage, render),
  };
  return { job: { env, stack }, inputs };
}

function checkSetting({ name, suppliedName, fromMember }: RenderedEntry): void {
  if (OPEN_TO_MEMBERS.test(name) || !(suppliedName || fromMember)) return;
  throw new Refusal('invalid', {
    code: 'unsafe_value',
    message: `A supplied value sets the environment variable "${name}", which changes how AWS is reached.`,
    hint: suppliedName ? "Only the blueprint's author can set it, by naming it under env-vars." : MEMBER_HINT,
    path: 'env-vars',
  });
}

function prepareTemplate(source: SourceSpec, render: Renderer): StackJob['template'] {
  if (isInS3(source)) return { url: renderS3Url(source, render) };
  if (!isInS3({ path: render.text(source.path) })) return { source: render.source(source) };
  throw new Refusal('invalid', {
    code: 'invalid_source_url',
    message: "A template's URL in S3 cannot come whole from a value.",
    hint: 'Write its host in the blueprint, as in https://{{ .inputs.bucket }}.s3.amazonaws.com/stack.yaml.',
    path: 'source',
  });
}

function prepareRegion(template = '', render: Renderer): string | undefined {
  const region = render.text(template).trim();
  if (template === '' || !render.knows(template)) return undefined;
  return checkRegion(region, `"${template}"`);
}

function preparePrefix(template: string, render: Renderer): string {
  const prefix = render.text(template).trim() || 'grainyard';
  if (/^[a-z][a-z\d-]{0,59}$/i.test(prefix) || !render.knows(template)) return prefix;
  throw new Refusal('invalid', {
    code: 'invalid_value',
    message: `"${template}" cannot start the name of a stack.`,
    hint: 'Use up to 60 letters, digits and hyphens, and start with a letter.',
    path: 'stack-name-prefix',
  });
}

function prepareStorage(
  storage: NonNullable<CloudFormationSpec['template-storage']>,
  render: Renderer,
): StackJob['storage'] {
  const { 'bucket-name': name, 'key-prefix': prefix = '' } = storage;
  const path = 'template-storage';
  if ([name, prefix].some((template) => render.value(template).fromMember)) {
    const message = 'Text from a Space Member may not choose where the template is stored.';
    throw new Refusal('invalid', { code: 'unsafe_value', message, hint: MEMBER_HINT, path });
  }
  const bucket = render.text(name).trim();
  if (render.knows(name) && !/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/.test(bucket)) {
    const message = `"${name}" does not give the name of an S3 bucket.`;
    const hint = 'Give the name alone, without s3:// or a folder.';
    throw new Refusal('invalid', { code: 'invalid_value', message, hint, path });
  }
  return { bucket, region: prepareRegion(storage.region, render), keyPrefix: render.text(prefix).trim() };
}

/** Null leaves the template's default. A list is written as CloudFormation's list types take it. */
function parameterOf({ name, value, fromMember }: RenderedEntry): StackJob['parameters'] {
  const data = jsonOf(value);
  if (fromMember && /\{\{\s*resolve:/i.test(asText(data))) {
    const message = `"${name}" holds text from a Space Member and a dynamic reference, which could read any of the account's secrets.`;
    throw new Refusal('invalid', { code: 'unsafe_value', message, hint: MEMBER_HINT, path: 'inputs' });
  }
  if (data === null) return [];
  if (!Array.isArray(data)) return [[name, asText(data)]];
  const items = data.map((item) => asText(item));
  if (!items.some((item) => item.includes(','))) return [[name, items.join(',')]];
  throw new Refusal('invalid', {
    code: 'invalid_value',
    message: `An item of the list "${name}" holds a comma, at which CloudFormation would split it.`,
    hint: 'Remove the comma, or pass the value as text to a parameter of type String.',
    path: 'inputs',
  });
}
