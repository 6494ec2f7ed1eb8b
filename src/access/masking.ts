import { isJsonObject, type Json } from '../json.ts';

export const MASK = '******';

/** Masking anything shorter inside other text would garble it, and show where the secret's letters are. */
export const SHORTEST_MASKED = 6;

export interface Masker {
  text(text: string): string;
  /** Whether a value is a secret or holds one. */
  finds(value: Json): boolean;
  /** Masks a stream, holding back only an end that may prove to be the start of a secret. */
  stream(): { push(chunk: Buffer): Buffer; end(): Buffer };
}

export function createMasker(secrets: readonly string[]): Masker {
  const whole = new Set(secrets.filter((secret) => secret !== ''));
  const forms = [...new Set([...whole].flatMap(formsOf))].filter((form) => form.length >= SHORTEST_MASKED);
  // Logs need not be valid UTF-8. As Latin-1 each byte is one character, and survives the round trip.
  const byteForms = forms.map((form) => Buffer.from(form).toString('latin1'));

  return {
    text: (text) => (whole.has(text) ? MASK : blank(text, spansOf(text, forms))),
    finds: (value) =>
      textsIn(value).some((text) => whole.has(text) || forms.some((form) => text.includes(form))),
    stream() {
      let held = '';
      const release = (upTo: number): Buffer => {
        const spans = spansOf(held, byteForms);
        const cut = spans.find(({ start, end }) => start < upTo && upTo < end)?.start ?? upTo;
        const released = blank(
          held.slice(0, cut),
          spans.filter(({ end }) => end <= cut),
        );
        held = held.slice(cut);
        return Buffer.from(released, 'latin1');
      };
      return {
        push(chunk) {
          if (byteForms.length === 0) return chunk;
          held += chunk.toString('latin1');
          return release(
            byteForms.reduce((upTo, form) => Math.min(upTo, unfinishedAt(held, form)), held.length),
          );
        },
        end: () => release(held.length),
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

/** The ways in which tools print a secret. */
function formsOf(secret: string): string[] {
  if (secret.length < SHORTEST_MASKED) return [];
  const json = JSON.stringify(secret).slice(1, -1);
  const asciiJson = json.replace(
    /[\u0080-\uffff]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return [secret, ...secret.split(/\r?\n/).map((line) => line.trim()), json, asciiJson];
}

interface Span {
  start: number;
  end: number;
}

/** Where the forms are, in order, with overlaps joined. */
function spansOf(text: string, forms: string[]): Span[] {
  const found: Span[] = [];
  for (const form of forms) {
    for (let start = text.indexOf(form); start !== -1; start = text.indexOf(form, start + 1)) {
      found.push({ start, end: start + form.length });
    }
  }
  const joined: Span[] = [];
  for (const span of found.sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push(span);
  }
  return joined;
}

function blank(text: string, spans: Span[]): string {
  const kept = spans.map(({ start }, index) => text.slice(spans[index - 1]?.end ?? 0, start));
  return [...kept, text.slice(spans.at(-1)?.end ?? 0)].join(MASK);
}

/** Where the text ends in the first part of the form, else the text's length. */
function unfinishedAt(text: string, form: string): number {
  const first = form.charAt(0);
  let at = text.indexOf(first, text.length - form.length + 1);
  while (at !== -1 && !form.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
  return at === -1 ? text.length : at;
}
