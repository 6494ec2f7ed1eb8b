export interface Form {
  /** At least `START` characters, unless it is a word. */
  text: string;
  /** A word counts only where no letter or digit adjoins it. */
  kind: 'text' | 'base64' | 'word';
}

export interface Span {
  start: number;
  end: number;
}

interface Found {
  /** In order, with overlaps joined. */
  spans: Span[];
  /** Where the text ends in what may prove to be a form, else the text's length. */
  unfinishedAt: number;
}

/** Forms are looked up by this many first characters, so that a search costs the same for any number of them. */
const START = 6;
const PARTS = [1, 2, 3, 4, 5];
/** Wrapped base64 has lines of 60, 64 or 76 characters. A search looks this far back from where it starts. */
export const FULL_LINE = 60;
const AFTER_FULL_LINE = `[\\r\\n\\\\"'](?<=[\\w+/-]{${String(FULL_LINE)}}[^])`;
const FULL_LINE_ENDS = new RegExp(AFTER_FULL_LINE, 'g');
const FULL_LINE_END = new RegExp(AFTER_FULL_LINE, 'y');
/** Between two lines of base64 there may be a JSON list's punctuation, or the prefix that Terraform gives each line. */
const LONGEST_GAP = 300;
const WRAP = /\r?\n {0,80}|\r$/y;

/** A colour code or an escaped separator ends in a letter or digit, and still parts two words. */
const WORD_START = String.raw`(?<![A-Za-z\d])|(?![A-Za-z\d])|(?<=\\[nrt]|\\u[\da-f]{4}|%[\dA-Fa-f]{2}|\x1b\[[\d;]{0,20}m)`;
const WORD_END = String.raw`(?<![A-Za-z\d])|(?![A-Za-z\d])`;

const ABSENT = -1;
const UNFINISHED = -2;

/** Gives a search for all the forms at once. It finds those that start at `from` or later. */
export function createFinder(forms: Form[]): (text: string, from?: number) => Found {
  const findWords = createWordFinder(forms.filter(({ kind }) => kind === 'word').map(({ text }) => text));
  const long = forms.filter(({ kind }) => kind !== 'word');
  const byStart = groupByStart(long, START);
  const byFirst = groupByStart(long, 1);
  const base64 = forms.filter(({ kind }) => kind === 'base64');
  const byPart = new Map(PARTS.flatMap((length) => [...groupByStart(base64, length)]));
  const mayStart = new Uint8Array(2 ** 16);
  for (const start of byStart.keys()) {
    let hash = 0;
    for (let at = 0; at < START; at++) hash = roll(hash, start.charCodeAt(at));
    mayStart[hash] = 1;
  }

  return (text, from = 0) => {
    const words = findWords(text, from);
    const { spans } = words;
    let { unfinishedAt } = words;
    const tryAt = (start: number, candidates: Form[] = []): void => {
      for (const form of candidates) {
        const end = endOf(form, text, start);
        if (end === UNFINISHED) unfinishedAt = Math.min(unfinishedAt, start);
        else if (end !== ABSENT) spans.push({ start, end });
      }
    };

    for (let at = from, hash = 0; at < text.length; at++) {
      hash = roll(hash, text.charCodeAt(at));
      const start = at + 1 - START;
      if (mayStart[hash] === 1 && start >= from) tryAt(start, byStart.get(text.slice(start, at + 1)));
    }
    // The end of a line of base64, or of the text, may cut a form's start in two.
    for (const { index: cut } of text.matchAll(FULL_LINE_ENDS)) {
      for (let start = Math.max(from, cut + 1 - START); start < cut; start++)
        tryAt(start, byPart.get(text.slice(start, cut)));
    }
    for (let start = Math.max(from, text.length + 1 - START); start < text.length; start++)
      tryAt(start, byFirst.get(text.charAt(start)));
    return { spans: joinOverlaps(spans), unfinishedAt };
  };
}

function createWordFinder(words: string[]): (text: string, from: number) => Found {
  if (words.length === 0) return (text) => ({ spans: [], unfinishedAt: text.length });
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  const anyWord = longestFirst.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|');
  const pattern = new RegExp(`(?=(${anyWord})(?:${WORD_END}))(?:${WORD_START})`, 'g');
  const longest = longestFirst[0]?.length ?? 0;

  return (text, from) => {
    pattern.lastIndex = from;
    const spans = [...text.matchAll(pattern)].map(({ index: start, 1: word = '' }) => ({
      start,
      end: start + word.length,
    }));
    // Even a whole word at the text's end is unfinished, as the next character decides.
    let unfinishedAt = Math.max(from, text.length - longest);
    while (!words.some((word) => word.startsWith(text.slice(unfinishedAt)))) unfinishedAt++;
    return { spans, unfinishedAt };
  };
}

/** Depends on the last `START` characters alone: earlier ones have been shifted out. */
function roll(hash: number, code: number): number {
  return ((hash << 3) ^ code) & 0xffff;
}

function groupByStart(forms: Form[], length: number): Map<string, Form[]> {
  const groups = new Map<string, Form[]>();
  for (const form of forms) {
    const start = form.text.slice(0, length);
    if (!groups.get(start)?.push(form)) groups.set(start, [form]);
  }
  return groups;
}

/** Follows the form across the line breaks that a tool has put into it. */
function endOf({ text: form, kind }: Form, text: string, start: number): number {
  let at = start;
  for (let seen = 0; seen < form.length;) {
    if (at >= text.length) return UNFINISHED;
    if (text.charCodeAt(at) === form.charCodeAt(seen)) {
      at++;
      seen++;
    } else if (kind === 'base64') {
      at = findNextLine(text, at, form.slice(seen, seen + FULL_LINE));
      if (at < 0) return at;
    } else {
      WRAP.lastIndex = at;
      if (seen < START || text[at - 1] === '\n' || !WRAP.test(text)) return ABSENT;
      at = WRAP.lastIndex;
      if (form[seen] === ' ' && seen + 1 < form.length) seen++;
    }
  }
  return at;
}

function findNextLine(text: string, at: number, expected: string): number {
  FULL_LINE_END.lastIndex = at;
  if (!FULL_LINE_END.test(text)) return ABSENT;
  const ahead = text.slice(at, at + LONGEST_GAP);
  const end = ahead.indexOf('\n', ahead.indexOf('\n') + 1);
  const found = (end === -1 ? ahead : ahead.slice(0, end)).indexOf(expected, ahead.startsWith('\\') ? 2 : 1);
  if (found !== -1) return at + found;
  return end === -1 && ahead.length < LONGEST_GAP ? UNFINISHED : ABSENT;
}

function joinOverlaps(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push(span);
  }
  return joined;
}
