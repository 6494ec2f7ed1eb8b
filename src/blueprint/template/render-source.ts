import { Refusal } from '../../problem.ts';
import { REF_TYPES, type SourceSpec } from '../fields.ts';
import { checkPath, normalisePath } from '../repository-path.ts';
import type { Source } from '../source.ts';
import { quote } from './render-errors.ts';

/** What git forbids in a ref's name, which takes in its revision syntax, and what it would read as an option. */
const BAD_REF = /^[-/]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|[/.]$/u;

interface Texts {
  text(template: string): string;
  knows(template: string): boolean;
}

/** Errors quote the template and not its value, which may be sensitive. A placeholder is let through unchecked. */
export function renderSource(spec: SourceSpec, render: Texts): Source {
  const path = render.text(spec.path);
  const problem = checkPath(path, quote(spec.path));
  if (problem) throw new Refusal('invalid', problem);
  const store = render.text(spec.store ?? '').trim();
  if (store === '' && spec.store?.trim()) {
    const message = `The store ${quote(spec.store)} gives no repository's name.`;
    throw new Refusal('invalid', { code: 'invalid_store', message });
  }
  const [ref, second] = REF_TYPES.flatMap((type) => renderRef(type, spec[type] ?? '', render));
  if (ref && second) {
    throw new Refusal('invalid', {
      code: 'conflicting_refs',
      message: `A source has both "${ref.type}" and "${second.type}".`,
    });
  }
  return { ...(store !== '' && { store }), ...(ref && { ref }), path: normalisePath(path) };
}

function renderRef(
  type: (typeof REF_TYPES)[number],
  template: string,
  render: Texts,
): NonNullable<Source['ref']>[] {
  const name = render.text(template).trim();
  if (name === '') return [];
  if (BAD_REF.test(name) && render.knows(template)) {
    throw new Refusal('invalid', {
      code: 'invalid_ref',
      message: `The ${type} "${quote(template)}" does not give a name that git accepts.`,
      hint: 'It cannot start with "-", or hold spaces, ".." or any of ~ ^ : ? * [ \\.',
    });
  }
  return [{ type, name }];
}
