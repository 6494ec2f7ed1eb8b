import { didYouMean, listNames } from '../../blueprint/suggest.ts';
import { isJsonObject, type Json } from '../../json.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { isMisspelling, plainName, type UnknownField } from './match.ts';
import { isDefault, type Meaning, meaningOf } from './meanings.ts';

const MOST_FIELDS = 2000;
const MOST_REPORTED = 100;
const LONGEST_NAME = 100;

/** A slip in one of these loses only a remark. */
const REMARKS = ['description', 'comment'];

const CONSEQUENCES: Record<Meaning, string> = {
  preview: 'would make real changes',
  narrowing: 'would act on more than was asked',
  redirection: 'would not deploy what was asked',
};

/** What the unknown fields of one request are measured against. */
export interface FieldRules {
  refused: Meaning[];
  /** Its path's parameters, which clients repeat in the body. */
  params: Partial<Record<string, string>>;
  /** The fields that the route reads from the request's other part. */
  elsewhere: { part: 'body' | 'query'; names: string[] };
}

/** Refuses each field that cannot be ignored safely, and gives a warning for each of the others. */
export function checkUnknownFields(fields: UnknownField[], rules: FieldRules): Problem[] {
  const all = withInnerFields(fields);
  if (all.length > MOST_FIELDS) {
    throw new Refusal('malformed', {
      code: 'invalid_request',
      message: `The request has more than ${String(MOST_FIELDS)} fields that the route does not know.`,
    });
  }
  const problems = all.flatMap((field) => objectionTo(field, rules) ?? []);
  if (problems.length > 0) throw new Refusal('malformed', problems.slice(0, MOST_REPORTED));
  return fields.slice(0, MOST_REPORTED).map((field) => ({
    code: 'ignored_field',
    path: pathOf(field),
    message: `"${pathOf(field)}" is not a field of this request, and was ignored.`,
    hint: didYouMean(field.name, field.known),
  }));
}

/** A list that ignored a filter would hold items that the caller means to leave alone. */
export function refuseUnknownFilters(fields: UnknownField[]): void {
  refuseAll(fields, 'filter', 'parameters');
}

export function refuseUnknownFields(fields: UnknownField[]): void {
  refuseAll(fields, 'field', 'fields');
}

function refuseAll(fields: UnknownField[], what: 'filter' | 'field', known: string): void {
  if (fields.length === 0) return;
  throw new Refusal(
    'malformed',
    fields.slice(0, MOST_REPORTED).map((field) => ({
      code: `unknown_${what}`,
      path: pathOf(field),
      message: `This route has no ${what} "${pathOf(field)}".`,
      hint: didYouMean(field.name, field.known) ?? `Its ${known}: ${listNames(field.known)}.`,
    })),
  );
}

function objectionTo(field: UnknownField, { refused, params, elsewhere }: FieldRules): Problem | undefined {
  const { parents, name, value, known } = field;
  if (name.length > LONGEST_NAME || repeatsPath(field, params)) return undefined;
  const path = pathOf(field);
  const resembles = (other: string): boolean =>
    !isDefault(value) && !REMARKS.includes(other) && isMisspelling(name, other);

  const meant = known.find(resembles);
  if (meant !== undefined) {
    const hint = `Did you mean "${meant}"?`;
    return { code: 'unknown_field', path, message: `"${path}" is not a field of this request.`, hint };
  }
  const misplaced = parents.length === 0 ? elsewhere.names.find(resembles) : undefined;
  if (misplaced !== undefined) {
    const hint = `Give "${misplaced}" in the ${elsewhere.part}.`;
    return { code: 'unknown_field', path, message: `"${path}" is in the wrong part of the request.`, hint };
  }
  const meaning = picksVersion(field) ? 'redirection' : meaningOf(name, value);
  if (!meaning || !refused.includes(meaning) || (meaning !== 'preview' && isAboutOtherThings(field)))
    return undefined;
  return {
    code: 'unsupported_field',
    path,
    message: `"${path}" is not supported here. If it were ignored, the request ${CONSEQUENCES[meaning]}.`,
    hint: hintFor(meaning, field),
  };
}

function hintFor(meaning: Meaning, { name, known }: UnknownField): string {
  if (meaning === 'preview')
    return 'Leave it out to make the change. To see a launch first, POST it to /plans. To see an update first, POST a "preview" to /operations.';
  if (known.includes('source') && /^(branch|tag|commit)$/.test(name))
    return `Give "${name}" inside "source".`;
  return `Leave it out.${known.length > 0 ? ` The fields here: ${listNames(known)}.` : ''}`;
}

/** Beside a branch and a commit, these can only choose what is deployed. */
function picksVersion({ name, value, known }: UnknownField): boolean {
  return known.map(plainName).includes('branch') && /^(version|url)$/i.test(name) && !isDefault(value);
}

/** A branch or a host in a pipeline's metadata, or in one of Torque's workflows, does not describe this deployment. */
function isAboutOtherThings({ parents }: UnknownField): boolean {
  return parents.some((parent) =>
    /meta|context|annotation|client|trigger|pipeline|workflow|^ci$/i.test(parent),
  );
}

function repeatsPath({ name, value }: UnknownField, { space, id }: FieldRules['params']): boolean {
  const plain = plainName(name);
  return /^space(name)?$/.test(plain) ? value === space : plain === 'environmentid' && value === id;
}

/** An unknown object may wrap a field that matters, as in `options: {dry_run: true}`. */
function withInnerFields(fields: UnknownField[]): UnknownField[] {
  const found = [...fields];
  for (const { parents, name, value } of found) {
    if (found.length > MOST_FIELDS) break;
    const inner: [string, Json][] = isJsonObject(value) || Array.isArray(value) ? Object.entries(value) : [];
    for (const [key, item] of inner.slice(0, MOST_FIELDS))
      found.push({ parents: [...parents, name], name: key, value: item, known: [] });
  }
  return found;
}

function pathOf({ parents, name }: UnknownField): string {
  return [...parents, name].map((key) => key.slice(0, LONGEST_NAME).toWellFormed()).join('.');
}
