import type { FileLimits, InputDefinition, SourceUse } from '../model.ts';
import { namesRead, templatesOf } from '../overrides.ts';
import type { Member, ScalarNode } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { Section } from './section.ts';

export function readSourceUse(section: Section, findings: Findings): SourceUse {
  const name = section.text('source-name')?.trim() ?? '';
  if (name === '') {
    const message = 'An input of type "input-source" needs "source-name".';
    findings.error(section.place, { code: 'missing_key', message });
  }
  const written = section.take('overrides')?.value;
  const maps = written?.type === 'list' ? written.items : written ? [written] : [];
  const overrides = maps.flatMap((map) => {
    const entries = new Section(map, map, findings);
    return entries.named('override').map(({ key }) => ({
      field: key.text === 'filter' ? 'filter_pattern' : key.text,
      template: entries.text(key.text) ?? '',
    }));
  });
  return { name, overrides, isSearchable: section.flag('searchable') };
}

export function readFileLimits(section: Section, findings: Findings): FileLimits {
  function readLimit(key: string, form: RegExp, what: string): number | undefined {
    const node = section.scalar(key);
    if (!node) return undefined;
    if (form.test(node.text) && Number(node.text) > 0) return Number(node.text);
    findings.error(node, { code: 'invalid_value', message: `"${key}" must be ${what} above 0.` });
    return undefined;
  }
  const formats = section
    .scalars(section.take('allowed-formats')?.value)
    .flatMap(splitAtCommas)
    .map((format) => format.replace(/^\*?\./, '').toLowerCase());
  return {
    maxMegabytes: readLimit('max-size-MB', /^\d{1,9}(\.\d+)?$/, 'a number'),
    maxFiles: readLimit('max-files', /^\d{1,9}$/, 'a whole number'),
    formats: formats.includes('*') ? [] : formats,
  };
}

export function readDependencies(section: Section, input: InputDefinition): string[] {
  const { pattern, parameterName, validationDescription, source } = input;
  const templates = [pattern, parameterName, validationDescription, ...(source ? templatesOf(source) : [])];
  const written = section.scalars(section.take('depends-on')?.value).flatMap(splitAtCommas);
  return [...new Set([...written, ...namesRead(templates, 'inputs')])].filter(
    (name) => name !== '' && name !== input.name,
  );
}

/** A wrong name changes nothing that is deployed, since what templates read counts too. */
export function checkInputDependencies(
  inputs: Member[],
  names: ReadonlySet<string>,
  findings: Findings,
): void {
  for (const { key, value } of inputs) {
    const written = value.type === 'map' ? value.members.get('depends-on')?.value : undefined;
    for (const node of written?.type === 'list' ? written.items : [written]) {
      if (node?.type !== 'scalar' || node.value === null) continue;
      for (const name of splitAtCommas(node).filter((each) => !names.has(each))) {
        const message = `The input "${key.text}" depends on "${name}", which is no input.`;
        findings.warn(node, { code: 'unknown_dependency', message, near: [name, names] });
      }
    }
  }
}

function splitAtCommas({ text }: ScalarNode): string[] {
  return text
    .split(',')
    .map((part) => part.trim())
    .filter((part) => part !== '');
}
