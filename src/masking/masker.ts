import { partsInText } from '../blueprint/secret-texts.ts';
import { type Json, textsIn } from '../json.ts';
import { createFinder, type Form, FULL_LINE, type Span } from './find-forms.ts';
import { asBytes, formsOf } from './secret-forms.ts';

export const MASK = '******';

export interface Masker {
  /** From now on these are masked too, in streams that are already open as well. */
  add(secrets: readonly string[]): void;
  text(text: string): string;
  /** Whether a value is a secret or holds one. */
  finds(value: Json): boolean;
  /** Masks bytes and keeps their length, for a stored log, whose readers hold offsets. */
  overwrite(data: Buffer): Buffer;
  /** How many of the last bytes may prove to be the start of a secret. */
  countUnfinished(data: Buffer): number;
  /** Masks a stream, holding back only an end that may prove to be the start of a secret. */
  stream(): { push(chunk: Buffer): Buffer; end(): Buffer };
}

type Finder = ReturnType<typeof createFinder>;

/** Masks each secret and its parts, in all the forms in which tools print them. */
export function createMasker(secrets: readonly string[]): Masker {
  const known = new Set<string>();
  let forms: Form[] = [];
  /** Made when they are first needed. Logs need not be valid UTF-8, so they are searched as bytes. */
  let finders: { text?: Finder; bytes?: Finder } = {};

  function add(more: readonly string[]): void {
    const texts = new Set(
      more.flatMap((secret) => (known.has(secret) ? [] : [secret, ...partsInText(secret)])),
    );
    const fresh = [...texts].filter((text) => text !== '' && !known.has(text));
    if (fresh.length === 0) return;
    for (const text of fresh) known.add(text);
    forms = forms.concat(fresh.flatMap(formsOf));
    finders = {};
  }
  add(secrets);

  const spansIn = (text: string): Span[] =>
    forms.length > 0 ? (finders.text ??= createFinder(forms))(text).spans : [];
  const findBytes: Finder = (text, from) =>
    (finders.bytes ??= createFinder(forms.map((form) => ({ ...form, text: asBytes(form.text) }))))(
      text,
      from,
    );

  return {
    add,
    text: (text) => (known.has(text) ? MASK : blank(text, spansIn(text), 0, text.length)),
    finds: (value) => textsIn(value).some((text) => known.has(text) || spansIn(text).length > 0),
    overwrite(data) {
      const masked = Buffer.from(data);
      for (const { start, end } of findBytes(data.toString('latin1'), 0).spans) masked.fill('*', start, end);
      return masked;
    },
    countUnfinished: (data) => data.length - findBytes(data.toString('latin1'), 0).unfinishedAt,
    stream() {
      let text = '';
      /** What comes before this has been released, and is kept for the search to look back at. */
      let from = 0;
      const release = (isEnd: boolean): Buffer => {
        const { spans, unfinishedAt } = findBytes(text, from);
        const upTo = isEnd ? text.length : unfinishedAt;
        const cut = spans.find(({ start, end }) => start < upTo && upTo < end)?.start ?? upTo;
        const done = spans.filter(({ end }) => end <= cut);
        const released = blank(text, done, from, cut);
        from = Math.min(cut, FULL_LINE);
        text = text.slice(cut - from);
        return Buffer.from(released, 'latin1');
      };
      return {
        push(chunk) {
          if (forms.length === 0) return chunk;
          text += chunk.toString('latin1');
          return release(false);
        },
        end: () => (forms.length === 0 ? Buffer.alloc(0) : release(true)),
      };
    },
  };
}

function blank(text: string, spans: Span[], from: number, to: number): string {
  const kept = spans.map(({ start }, index) => text.slice(spans[index - 1]?.end ?? from, start));
  return [...kept, text.slice(spans.at(-1)?.end ?? from, to)].join(MASK);
}
