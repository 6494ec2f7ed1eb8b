import type { Json } from '../../json.ts';
import { coerceInput, compilePattern, findChoiceFault } from '../input-value.ts';
import type { InputDefinition, InputType } from '../model.ts';
import { isVault, toJson, type Member, type Tree } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { Section } from './section.ts';

export const TYPES: readonly InputType[] = [
  'string',
  'list',
  'dict',
  'number',
  'agent',
  'parameter',
  'credentials',
];
export const OLDER_TYPES = new Map<string, InputType>([
  ['execution-host', 'agent'],
  ['numeric', 'number'],
]);
const UNSUPPORTED_TYPES = ['file', 'input-source', 'target', 'resource'];
export const FORM_KEYS = [
  'title',
  'quick',
  'searchable',
  'depends-on',
  'source-name',
  'overrides',
  'max-size-MB',
  'max-files',
  'allowed-formats',
  'allowed-credential-providers',
  'target-filters',
  'resource-selector',
];

export function readInput({ key, value }: Member, findings: Findings): InputDefinition {
  const section = new Section(value, key, findings);
  const type = readType(section, findings);
  const masked = section.text('display-style') === 'masked';
  const title = section.text('title');
  const input: InputDefinition = {
    name: key.text,
    type,
    description: section.text('description') ?? title,
    allowedValues: section.scalars(section.take('allowed-values')?.value).map((node) => node.text),
    pattern: readPattern(section, findings),
    validationDescription: section.text('validation-description'),
    sensitive: section.flag('sensitive') || masked,
    style: section.text('style'),
    parameterName: readParameterName(section, type, findings),
  };
  const written = section.take('default')?.value;
  section.ignore(FORM_KEYS);
  section.finish();
  return { ...input, default: written && readDefault(written, input, findings) };
}

function readType(section: Section, findings: Findings): InputType {
  const node = section.scalar('type');
  if (!node) return 'string';
  const name = node.text.toLowerCase();
  const type = TYPES.find((known) => known === name) ?? OLDER_TYPES.get(name);
  if (type) return type;
  const hint = `The types are ${TYPES.join(', ')}.`;
  findings.error(
    node,
    UNSUPPORTED_TYPES.includes(name)
      ? { code: 'unsupported_feature', message: `Inputs of type "${name}" are not supported yet.`, hint }
      : {
          code: 'unknown_input_type',
          message: `There is no input type "${node.text}".`,
          hint,
          near: [name, TYPES],
        },
  );
  return 'string';
}

function readPattern(section: Section, findings: Findings): string | undefined {
  const node = section.scalar('pattern');
  if (node && !compilePattern(node.text)) {
    const message = `The pattern ${node.text} is not a regular expression.`;
    findings.error(node, { code: 'invalid_pattern', message, hint: "Patterns use JavaScript's syntax." });
  }
  return node?.text;
}

function readParameterName(section: Section, type: InputType, findings: Findings): string | undefined {
  const node = section.scalar('parameter-name');
  if (type !== 'parameter') return undefined;
  if (node) findings.mention(node, 'parameter', node.text);
  else
    findings.error(section.place, {
      code: 'missing_key',
      message: 'An input of type "parameter" needs "parameter-name".',
    });
  return node?.text;
}

function readDefault(node: Tree, input: InputDefinition, findings: Findings): Json | undefined {
  if (isVault(node)) return toJson(node);
  const written = node.type === 'scalar' ? node.text : toJson(node);
  if (written === '' && ['list', 'dict', 'number', 'agent'].includes(input.type)) return undefined;
  const result = coerceInput(input, written);
  if ('fault' in result) {
    findings.error(node, {
      code: 'invalid_default',
      message: `The default of "${input.name}" ${result.fault}.`,
    });
    return undefined;
  }
  if (written !== '' && findChoiceFault(input, result.data, input.allowedValues)) {
    findings.warn(node, {
      code: 'default_not_allowed',
      message: `The default of "${input.name}" is not among its allowed values.`,
    });
  }
  return result.data;
}
