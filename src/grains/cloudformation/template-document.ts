import { isMap, isScalar, isSeq, parseDocument, type YAMLMap } from 'yaml';

/** What Grainyard needs to know of a template. CloudFormation judges the rest. */
export interface TemplateDocument {
  parameters: TemplateParameter[];
  outputs: { name: string; isConditional: boolean }[];
  /** Each `TemplateURL` of a nested stack that is a path, and where it stands in the text. */
  nested: { path: string; start: number; end: number }[];
}

export interface TemplateParameter {
  name: string;
  description?: string;
  default?: string;
  isNoEcho: boolean;
}

/** Reads JSON or YAML, with every scalar as text. Undefined unless the text is a template. */
export function parseTemplate(text: string): TemplateDocument | undefined {
  const { contents, errors } = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  if (errors.length > 0 || !isMap(contents)) return undefined;
  const resources = sectionOf(contents, 'Resources');
  if (!resources.some(([, resource]) => textAt(resource, 'Type')?.includes('::'))) return undefined;
  return {
    parameters: sectionOf(contents, 'Parameters').map(([name, parameter]) => ({
      name,
      description: textAt(parameter, 'Description'),
      default: textAt(parameter, 'Default'),
      isNoEcho: /^(true|yes|on)$/i.test(textAt(parameter, 'NoEcho') ?? ''),
    })),
    outputs: sectionOf(contents, 'Outputs').map(([name, output]) => ({
      name,
      isConditional: output.has('Condition'),
    })),
    nested: resources.flatMap(([, resource]) => nestedIn(resource)),
  };
}

function sectionOf(template: YAMLMap, name: string): [string, YAMLMap][] {
  const section = template.get(name);
  if (!isMap(section)) return [];
  return section.items.flatMap(({ key, value }): [string, YAMLMap][] =>
    isScalar(key) && isMap(value) ? [[String(key.value), value]] : [],
  );
}

function textAt(map: YAMLMap, key: string): string | undefined {
  const node: unknown = map.get(key, true);
  if (isSeq(node)) return node.items.join(',');
  return isScalar(node) ? String(node.value) : undefined;
}

function nestedIn(resource: YAMLMap): TemplateDocument['nested'] {
  if (textAt(resource, 'Type') !== 'AWS::CloudFormation::Stack') return [];
  const url = resource.getIn(['Properties', 'TemplateURL'], true);
  // A tag is a function, such as !Sub.
  if (!isScalar(url) || url.tag !== undefined || !url.range) return [];
  const path = String(url.value).trim();
  return /^\w+:\/\/|\{\{/.test(path) ? [] : [{ path, start: url.range[0], end: url.range[1] }];
}
