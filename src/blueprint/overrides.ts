import { Refusal } from '../problem.ts';
import { escapePattern } from './input-value.ts';
import { rendererOfInputs } from './inputs.ts';
import type { SourceUse } from './model.ts';
import type { Value, Values } from './scope.ts';
import { compileTemplate } from './template/compile.ts';

/** Makes a user's text mean only itself, in each field that a blueprint may override. */
const ESCAPES = new Map<string, (text: string) => string>([
  ['path', escapePathPart],
  ['query', (text) => encodeURIComponent(text.toWellFormed())],
  ['json_path', escapeJsonPath],
  ['display_json_path', escapeJsonPath],
  ['filter_pattern', escapePattern],
]);

/** The names that templates read under a root. With `areNeeded`, only those that they cannot do without. */
export function namesRead(templates: (string | undefined)[], root: string, areNeeded = false): string[] {
  const names = templates
    .map((template) => compileTemplate(template ?? ''))
    .flatMap((template) => ('code' in template ? [] : template.references))
    .filter((reference) => reference.root === root && !(areNeeded && reference.need === 'never'))
    .map(({ keys: [name = ''] }) => name);
  return [...new Set(names)];
}

export function templatesOf({ overrides }: SourceUse): string[] {
  return overrides.map(({ template }) => template);
}

/** Whether the source does the searching. */
export function passesSearch(use: SourceUse): boolean {
  return use.isSearchable && namesRead(templatesOf(use), 'value').length > 0;
}

/** The overrides' texts, by field. Inputs and the search text are escaped, and parameters are not. */
export function renderOverrides(
  { overrides }: SourceUse,
  { inputs, params, search }: { inputs: Values; params: Values; search: string },
): Map<string, string> {
  const typed = (data: Value['data']): Value => ({
    data,
    supplied: true,
    sensitive: false,
    fromMember: true,
  });
  const given = Object.entries(inputs).map(([name, { data }]) => [name, typed(data)] as const);
  const render = rendererOfInputs(Object.fromEntries(given), undefined, { params, search: typed(search) });
  return new Map(
    overrides.map(({ field, template }) => {
      const escape = ESCAPES.get(field) ?? String;
      const segments = render.segments(template);
      return [
        field,
        segments.map(({ piece, fromMember }) => (fromMember ? escape(piece.text) : piece.text)).join(''),
      ];
    }),
  );
}

/** Some servers decode a path before they resolve its dots, so encoding alone would not keep text in its place. */
function escapePathPart(text: string): string {
  if (!text.split(/[/\\;]/).some((part) => /^\.\.?$/.test(part.trim())))
    return encodeURIComponent(text.toWellFormed());
  const message = 'A value that goes into its path cannot be "." or "..", or have such a part.';
  throw new Refusal('invalid', { code: 'unsafe_source', message });
}

/** Between quotes the escapes stand for the text. Elsewhere they are a syntax error. */
function escapeJsonPath(text: string): string {
  return text.replace(/\W/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
