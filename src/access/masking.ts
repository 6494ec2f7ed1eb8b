import { isJsonObject, type Json } from '../json.ts';
import { createFinder, FULL_LINE, type Span } from './find-forms.ts';
import { asBytes, formsOf } from './secret-forms.ts';

export const MASK = '******';

export interface Masker {
  text(text: string): string;
  /** Whether a value is a secret or holds one. */
  finds(value: Json): boolean;
  /** Masks a stream, holding back only an end that may prove to be the start of a secret. */
  stream(): { push(chunk: Buffer): Buffer; end(): Buffer };
}

export function createMasker(secrets: readonly string[]): Masker {
  const whole = new Set(secrets.filter((secret) => secret !== ''));
  const forms = [...whole].flatMap(formsOf);
  const find = forms.length > 0 ? createFinder(forms) : undefined;
  const spansIn = (text: string): Span[] => find?.(text).spans ?? [];

  return {
    text: (text) => (whole.has(text) ? MASK : blank(text, spansIn(text), 0, text.length)),
    finds: (value) => textsIn(value).some((text) => whole.has(text) || spansIn(text).length > 0),
    stream() {
      if (!find) return { push: (chunk) => chunk, end: () => Buffer.alloc(0) };
      // Logs need not be valid UTF-8, so they are searched as bytes.
      const findBytes = createFinder(forms.map((form) => ({ ...form, text: asBytes(form.text) })));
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
          text += chunk.toString('latin1');
          return release(false);
        },
        end: () => release(true),
      };
    },
  };
}

/** The strings and numbers in a value, at any depth. */
export function textsIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (isJsonObject(value)) return Object.values(value).flatMap(textsIn);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}

function blank(text: string, spans: Span[], from: number, to: number): string {
  const kept = spans.map(({ start }, index) => text.slice(spans[index - 1]?.end ?? from, start));
  return [...kept, text.slice(spans.at(-1)?.end ?? from, to)].join(MASK);
}
