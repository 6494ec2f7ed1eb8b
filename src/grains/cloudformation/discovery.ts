import type { Asset, AssetInput, CommitFiles } from '../sdk/discovery.ts';
import { findSecrets, looksSecret } from '../sdk/secrets.ts';
import { parseTemplate, type TemplateParameter } from './template-document.ts';

const TEMPLATE_FILE = /\.(ya?ml|json|template)$/i;
const NAME = /^[a-z\d]{1,100}$/i;

const REGION: AssetInput = {
  name: 'aws_region',
  type: 'string',
  description: 'The AWS region of the stack, such as eu-west-1.',
  sensitive: false,
  fallback: 'required',
};

/** Each JSON or YAML file with `Resources` of CloudFormation's types is a template. */
export async function* discover(files: CommitFiles): AsyncGenerator<Asset> {
  const paths = [...files.paths].filter(
    (path) => TEMPLATE_FILE.test(path) && !/(^|\/)(\.|node_modules\/)/.test(path),
  );
  for await (const { path, text } of files.read(paths)) {
    const template = text.includes('Resources') && text.includes('::') ? parseTemplate(text) : undefined;
    if (!template) continue;
    yield {
      path,
      inputs: template.parameters.filter(({ name }) => NAME.test(name)).map(inputOf),
      outputs: template.outputs
        .filter(({ name }) => NAME.test(name))
        .map(({ name, isConditional }) => ({ name, sensitive: looksSecret(name), optional: isConditional })),
      wiring: { inputs: [REGION], spec: (templateOf) => ({ region: templateOf(REGION) }) },
    };
  }
}

/** CloudFormation takes every parameter as text, and checks it against its type. */
function inputOf({ name, description, default: value, isNoEcho }: TemplateParameter): AssetInput {
  const sensitive = isNoEcho || looksSecret(name) || findSecrets(value ?? '', false).length > 0;
  const input = {
    name,
    type: 'string' as const,
    ...(description !== undefined && { description }),
    sensitive,
  };
  if (value === undefined) return { ...input, fallback: 'required' };
  return { ...input, fallback: sensitive ? 'unset' : { default: value } };
}
