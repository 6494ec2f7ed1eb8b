import { Refusal } from '../../problem.ts';
import { isDirectUrl, parseDirectUrl } from '../direct-url.ts';
import { REF_TYPES, type SourceSpec } from '../fields.ts';
import { splitToken } from '../remote-url.ts';
import { textOf } from '../rendered.ts';
import { checkPath, normalisePath } from '../repository-path.ts';
import type { Source } from '../source.ts';
import type { Segment } from './evaluate.ts';
import { checkMemberPath, checkMemberStore } from './member-text.ts';
import { quote } from './render-errors.ts';

/** What git forbids in a ref's name, which takes in its revision syntax, and what it would read as an option. */
const BAD_REF = /^[-/]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|[/.]$/u;

interface Texts {
  segments(template: string): Segment[];
  text(template: string): string;
  knows(template: string): boolean;
}

/**
 * Errors quote the template and not its value, which may be sensitive. A placeholder is let through unchecked.
 * A token in a URL is added to `secrets`.
 */
export function renderSource(spec: SourceSpec, render: Texts, secrets: Set<string>): Source {
  const segments = render.segments(spec.path);
  checkMemberPath(segments);
  const path = textOf(segments.map(({ piece }) => piece));
  const isUrl = isDirectUrl(path);
  if (isUrl && !render.knows(spec.path)) return { path: '.' };
  const problem = checkPath(path, quote(spec.path));
  if (problem) throw new Refusal('invalid', problem);
  const source: Source = (isUrl ? parseDirectUrl(path) : undefined) ?? { ...renderStore(spec, render), path };
  if (source.token !== undefined) secrets.add(source.token).add(splitToken(source.token).password);

  const [ref, second] = REF_TYPES.flatMap((type) => renderRef(type, spec[type] ?? '', render));
  if (ref && (second ?? source.ref ?? source.refAndPath)) {
    throw new Refusal('invalid', {
      code: 'conflicting_refs',
      message: `A source has both "${ref.type}" and ${second ? `"${second.type}"` : 'a ref in its URL'}.`,
      hint: 'Keep one.',
    });
  }
  if (source.ref && BAD_REF.test(source.ref.name)) throw invalidRef("The ref in the source's URL is not");
  return { ...source, ...(ref && { ref }), path: normalisePath(source.path) };
}

function renderStore(spec: SourceSpec, render: Texts): Pick<Source, 'store'> {
  const segments = render.segments(spec.store ?? '');
  checkMemberStore(segments);
  const store = textOf(segments.map(({ piece }) => piece)).trim();
  if (store !== '') return { store };
  if (!spec.store?.trim()) return {};
  const message = `The store ${quote(spec.store)} gives no repository's name.`;
  throw new Refusal('invalid', { code: 'invalid_store', message });
}

function renderRef(
  type: (typeof REF_TYPES)[number],
  template: string,
  render: Texts,
): NonNullable<Source['ref']>[] {
  const name = render.text(template).trim();
  if (name === '') return [];
  if (BAD_REF.test(name) && render.knows(template)) {
    throw invalidRef(`The ${type} "${quote(template)}" does not give`);
  }
  return [{ type, name }];
}

function invalidRef(start: string): Refusal {
  return new Refusal('invalid', {
    code: 'invalid_ref',
    message: `${start} a name that git accepts.`,
    hint: 'It cannot start with "-", or hold spaces, ".." or any of ~ ^ : ? * [ \\.',
  });
}
