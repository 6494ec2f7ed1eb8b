import { type JsonValue, query } from 'jsonpath-rfc9535';
import { decodeText } from '../../blueprint/decode.ts';
import { compilePattern } from '../../blueprint/input-value.ts';
import { PatternTimer, WorkBudget } from '../../blueprint/work-budget.ts';
import { asText, parseJson } from '../../json-text.ts';
import { isCollection, type Json } from '../../json.ts';
import { createMasker } from '../../masking/masker.ts';
import { type Field, sourceFault } from './details.ts';

export interface Choice {
  value: string;
  label: string;
}

export function isJsonPath(path: string): boolean {
  try {
    query(null, path);
    return true;
  } catch {
    return false;
  }
}

/** The distinct choices in a reply, in its order. One that repeats a secret of the request is left out. */
export function extractChoices(body: Buffer, fields: Record<Field, string>, secrets: string[]): Choice[] {
  const document = parse(body);
  const filter = compilePattern(fields.filter_pattern);
  if (!filter) throw sourceFault('Its filter is not a regular expression.');
  const masker = createMasker(secrets);
  const choices = new PatternTimer(new WorkBudget()).run(() => {
    const values = select(document, fields.json_path || '$');
    const labels = fields.display_json_path === '' ? values : select(document, fields.display_json_path);
    // When an item lacks its label, the rest would be paired with the wrong values.
    const shown = labels.length === values.length ? labels : values;
    return values.flatMap((value, index) =>
      value !== null && filter.test(value) ? [{ value, label: shown[index] ?? value }] : [],
    );
  });
  if (choices === 'timed_out')
    throw sourceFault('Its JSON paths and its filter took too long.', 'Simplify them, or narrow its query.');
  const distinct = [...new Map(choices.map((choice) => [choice.value, choice])).values()];
  return distinct.filter(({ value, label }) => !masker.finds([value, label]));
}

function parse(body: Buffer): Json {
  try {
    return parseJson(decodeText(body));
  } catch {
    throw sourceFault('Its reply is not JSON.');
  }
}

/** A path may end at a list, or at the list's items. */
function select(document: Json, path: string): (string | null)[] {
  if (!isJsonPath(path))
    throw sourceFault(
      'One of its JSON paths is not valid.',
      "In an override, put an input between quotes, as in $['{{ .inputs.x }}'].",
    );
  const found = (query(document as JsonValue, path) as Json[]).flatMap((item) => item);
  if (found.some(isCollection))
    throw sourceFault(
      'Its JSON path selects objects, and a choice must be text or a number.',
      'Name a field, as in $.items[*].name.',
    );
  return found.map((item) => (item === null ? null : asText(item)));
}
