import { Composer, CST, isScalar, Lexer, Parser, type Document } from 'yaml';
import type { Problem } from '../../problem.ts';
import { formatCount, LIMITS } from '../limits.ts';
import type { Findings } from '../reading/findings.ts';
import { buildTree } from './build-tree.ts';
import type { Tree } from './tree.ts';

// yaml's own check for unique keys is quadratic, so buildTree makes that check, and merges.
const OPTIONS = { schema: 'core', uniqueKeys: false, merge: false, resolveKnownTags: false } as const;
const MAX_YAML_ERRORS = 1000;

/** Undefined, with the reason among the findings, when the text has no one meaning or is over a limit. */
export function parseYaml(text: string, findings: Findings): Tree | undefined {
  const scanned = scan(text, findings);
  if (!scanned) return undefined;
  const [document, ...others] = createComposer().compose(scanned.tokens, true, text.length);
  const extra = others.find((other) => !isEmpty(other));
  if (extra) {
    const message = 'The file holds more than one YAML document.';
    findings.error(
      { offset: extra.range[0], path: '' },
      { code: 'invalid_yaml', message, hint: 'Keep one blueprint in a file.' },
    );
  }
  if (!document) return undefined;
  if (document.errors.length === 0) return buildTree(document.contents, text, findings);

  // After its first fault, the rest of a line is noise.
  const faultyLines = scanned.unquotedLines;
  for (const { pos, message, code } of document.errors) {
    const place = { offset: pos[0], path: '' };
    const { line } = findings.locate(place);
    const hint =
      code === 'BLOCK_AS_IMPLICIT_KEY'
        ? 'Check the indentation, and quote a value that holds ": ".'
        : undefined;
    if (!faultyLines.has(line))
      findings.error(place, { code: 'invalid_yaml', message: `Bad YAML: ${message}.`, hint });
    faultyLines.add(line);
  }
  return undefined;
}

/** yaml has no option to stop at a number of errors, and making half a million of them takes seconds. */
function createComposer(): Composer {
  const composer = new Composer(OPTIONS);
  const record = Reflect.get(composer, 'onError') as (...details: unknown[]) => void;
  const counts = { errors: 0, warnings: 0 };
  Reflect.set(composer, 'onError', (source: unknown, code: string, message: string, isWarning?: boolean) => {
    if (++counts[isWarning ? 'warnings' : 'errors'] <= MAX_YAML_ERRORS)
      record(source, code, message, isWarning);
  });
  return composer;
}

/** Feeds the parser one token at a time, so that a file over a limit is dropped before the rest of it is parsed. */
function scan(
  text: string,
  findings: Findings,
): { tokens: CST.Token[]; unquotedLines: Set<number> } | undefined {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  const unquotedLines = new Set<number>();
  let count = 0;
  let strays = 0;
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = parser;
    if (lexeme === '{' && previous !== CST.SCALAR && /^\{[{%]/.test(text.slice(offset, offset + 2))) {
      reportUnquoted(offset, unquotedLines, findings);
    }
    previous = lexeme;
    for (const token of parser.next(lexeme)) {
      tokens.push(token);
      if (token.type === 'error' || token.type === 'document') strays++;
    }
    if (strays > LIMITS.problems) break;
    const problem = checkLimits(parser.stack, ++count);
    if (problem) {
      findings.error({ offset, path: '' }, problem);
      return undefined;
    }
  }
  return { tokens: [...tokens, ...parser.end()], unquotedLines };
}

function reportUnquoted(offset: number, lines: Set<number>, findings: Findings): void {
  const place = { offset, path: '' };
  const { line } = findings.locate(place);
  if (lines.has(line)) return;
  lines.add(line);
  findings.error(place, {
    code: 'unquoted_template',
    message: 'A value that starts with a template needs quotes: YAML reads "{" as the start of a map.',
    hint: "Put the whole value in single quotes, as in '{{ .inputs.name }}'.",
  });
}

/** The stack holds the document, each open collection, and perhaps a scalar. */
function checkLimits(stack: CST.Token[], tokenCount: number): Problem | undefined {
  const [, root, section] = stack;
  if (stack.length > LIMITS.depth + 2) {
    return {
      code: 'nesting_too_deep',
      message: `Lists and maps are nested more than ${formatCount(LIMITS.depth)} levels deep.`,
    };
  }
  // The parser may hold one empty item open. The exact count is checked once the file is read.
  if (countItems(section) > LIMITS.grains + 1 && lastKey(root) === 'grains') return tooManyGrains();
  if (countItems(stack.at(-1)) > LIMITS.entriesPerCollection + 1) {
    return {
      code: 'too_many_entries',
      message: `A list or map has more than ${formatCount(LIMITS.entriesPerCollection)} entries.`,
    };
  }
  if (tokenCount > LIMITS.yamlTokens) {
    const message = `The file has more than ${formatCount(LIMITS.yamlTokens)} YAML tokens.`;
    return { code: 'too_many_tokens', message, hint: 'Move large data into files of the repository.' };
  }
  return undefined;
}

export function tooManyGrains(): Problem {
  return {
    code: 'too_many_grains',
    message: `A blueprint may have at most ${formatCount(LIMITS.grains)} grains.`,
  };
}

function countItems(token: CST.Token | undefined): number {
  return token && 'items' in token ? token.items.length : 0;
}

function lastKey(token: CST.Token | undefined): string | undefined {
  const key = token && 'items' in token ? token.items.at(-1)?.key : undefined;
  return key?.type === 'scalar' ? key.source : undefined;
}

function isEmpty({ contents, errors }: Document.Parsed): boolean {
  return errors.length === 0 && (contents === null || (isScalar(contents) && contents.value === null));
}
