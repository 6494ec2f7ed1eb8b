import { Output, Tag, toValueSync, TypeGuards, Value, type Template, type Token } from 'liquidjs';
import { formatCount, LIMITS } from '../limits.ts';

/** A variable that a template reads. */
export interface Reference {
  root: string;
  /** The keys after the root, up to the first that is computed. */
  keys: string[];
  /** No key is computed, so `keys` is the whole path. */
  exact: boolean;
  /** As the author wrote it. */
  text: string;
  /** When it must be defined: `never` before `| default` or in a condition, `sometimes` in a branch or a loop. */
  need: 'always' | 'sometimes' | 'never';
}

export interface Analysis {
  references: Reference[];
  /** Each `{{ }}`, with its own part of `references`. */
  outputs: Map<Output, Reference[]>;
  /** The names that `assign`, `capture` and `for` bind. */
  locals: Set<string>;
}

type Need = Reference['need'];

const CONDITIONS = ['if', 'unless', 'case'];

/** `source` is the author's text, whose offsets are those of the parsed text. */
export function analyse(templates: Template[], source: string): Analysis {
  const analysis: Analysis = { references: [], outputs: new Map(), locals: new Set() };
  const visit = (template: Template, need: Need, tested: Reference[]): void => {
    const name = template instanceof Tag ? template.name : '';
    const isCondition = CONDITIONS.includes(name);
    const references = [...(template.arguments?.() ?? [])].flatMap((argument) =>
      readArgument(argument, isCondition ? 'never' : need, source),
    );
    if (analysis.references.length + references.length > LIMITS.variablesPerTemplate) {
      throw new Error(`it reads more than ${formatCount(LIMITS.variablesPerTemplate)} variables`);
    }
    for (const reference of references) {
      if (reference.need !== 'never' && tested.some((test) => isSameValue(test, reference)))
        reference.need = 'never';
      analysis.references.push(reference);
    }
    if (template instanceof Output) analysis.outputs.set(template, references);
    for (const local of template.localScope?.() ?? []) analysis.locals.add(local.content);
    for (const local of template.blockScope?.() ?? []) analysis.locals.add(local);
    const children = template.children ? toValueSync(template.children(false, true)) : [];
    const testedWithin = isCondition ? [...tested, ...references] : tested;
    for (const child of children) visit(child, name === 'capture' ? need : 'sometimes', testedWithin);
  };
  for (const template of templates) visit(template, 'always', []);
  return analysis;
}

function isSameValue(a: Reference, b: Reference): boolean {
  return (
    a.root === b.root &&
    a.keys.length === b.keys.length &&
    a.keys.every((key, index) => key === b.keys[index])
  );
}

function readArgument(argument: Value | Token, need: Need, source: string): Reference[] {
  if (!(argument instanceof Value)) return readToken(argument, need, source);
  const { initial, filters } = argument;
  const hasDefault = filters.some(({ name }) => name === 'default');
  const references = initial.postfix.flatMap((token) =>
    readToken(token, hasDefault ? 'never' : need, source),
  );

  // `outputs | key_access: "x"` reads one output, just as `outputs.x` does.
  const [only] = references;
  const key = filters[0]?.name === 'key_access' ? filters[0].args[0] : undefined;
  const isPlainPath = initial.postfix.length === 1 && references.length === 1;
  if (only?.exact && isPlainPath && !Array.isArray(key) && TypeGuards.isQuotedToken(key))
    only.keys.push(key.content);

  const filterArguments = filters.flatMap(({ args }) =>
    args.map((arg) => (Array.isArray(arg) ? arg[1] : arg)),
  );
  return [
    ...references,
    ...filterArguments.flatMap((token) => (token ? readToken(token, need, source) : [])),
  ];
}

function readToken(token: Token, need: Need, source: string): Reference[] {
  if (TypeGuards.isRangeToken(token))
    return [token.lhs, token.rhs].flatMap((end) => readToken(end, need, source));
  if (!TypeGuards.isPropertyAccessToken(token)) return [];
  const inner = [token.variable, ...token.props].flatMap((part) =>
    part ? readToken(part, need, source) : [],
  );
  if (token.variable) return inner;
  const names = token.props.map(literalName);
  const computed = names.indexOf(undefined);
  const [root, ...keys] = names.slice(0, computed === -1 ? undefined : computed) as string[];
  const text = source.slice(source[token.begin - 1] === '.' ? token.begin - 1 : token.begin, token.end);
  // It could read anything, so nothing could be said of where its value came from.
  if (root === undefined) throw new Error(`${text} must start with a name`);
  return [{ root, keys, exact: computed === -1, text, need }, ...inner];
}

function literalName(token: Token): string | undefined {
  const isLiteral =
    TypeGuards.isWordToken(token) || TypeGuards.isQuotedToken(token) || TypeGuards.isNumberToken(token);
  return isLiteral ? String(token.content) : undefined;
}
