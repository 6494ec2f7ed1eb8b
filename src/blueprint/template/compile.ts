import {
  type Emitter,
  LiquidError,
  Output,
  ParseError,
  type Template,
  type Token,
  Tokenizer,
  toValueSync,
  TypeGuards,
  Value,
} from 'liquidjs';
import { INTEGER, numberOf } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import { formatCount, LIMITS } from '../limits.ts';
import { Fraction } from './arithmetic.ts';
import { liquid, rulesOf } from './liquid.ts';
import { analyse, type Reference } from './references.ts';
import { stepsOfNode } from './steps.ts';
import { suggestFilter } from './suggest-filter.ts';

/** One `{{ … }}`. */
export interface Expression {
  /** As the author wrote it, braces included. */
  text: string;
  value: Value;
  references: Reference[];
  raw: boolean;
}

export interface CompiledTemplate {
  source: string;
  /** Their `{{ }}` do not print, but call the `WriteExpression` in the context's `WRITER_REGISTER`. */
  parts: Template[];
  references: Reference[];
  locals: ReadonlySet<string>;
  /** Set when the template is one `{{ }}` and nothing else. */
  whole?: Expression;
}

interface TemplateFault extends Problem {
  /** The part of the template at fault. */
  excerpt: string;
}

export type WriteExpression = (expression: Expression, emitter: Emitter) => unknown;

export const WRITER_REGISTER = 'writeExpression';

const CACHE_CHARACTERS = 500_000;
const cache = new Map<string, CompiledTemplate | TemplateFault>();
let cachedCharacters = 0;

/** `hasEscapes` reads a backslash between quotes as LiquidJS does. In DotLiquid it is a plain character. */
export function compileTemplate(source: string, hasEscapes = false): CompiledTemplate | TemplateFault {
  const key = String(Number(hasEscapes)) + source;
  const cached = cache.get(key);
  if (cached) return cached;
  const template = compile(source, hasEscapes);
  if (cachedCharacters + source.length > CACHE_CHARACTERS) {
    cache.clear();
    cachedCharacters = 0;
  }
  cache.set(key, template);
  cachedCharacters += source.length;
  return template;
}

export function isTemplate(text: string): boolean {
  return /\{[{%]/.test(text);
}

export function countExpressions(text: string): number {
  return text.match(/\{[{%]/g)?.length ?? 0;
}

/** Liquid's message, less its position within the template. */
export function describeError(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/, line:\d+, col:\d+$/, '');
}

function compile(source: string, hasEscapes: boolean): CompiledTemplate | TemplateFault {
  if (countExpressions(source) > LIMITS.expressionsPerTemplate) {
    const message = `A template may have at most ${formatCount(LIMITS.expressionsPerTemplate)} expressions.`;
    return { code: 'too_many_expressions', message, excerpt: '' };
  }
  try {
    const parts = liquid.parse(translate(source, hasEscapes));
    for (const part of parts) restoreLiterals(part, source, hasEscapes);
    const { references, outputs, locals } = analyse(parts, source);
    const expressions = [...outputs].map(([output, reads]) => divert(output, reads, source));
    for (const part of parts) instrument(part);
    const whole = parts.length === 1 && parts[0] instanceof Output ? expressions[0] : undefined;
    return { source, parts, references, locals, whole };
  } catch (error) {
    return explain(error, source);
  }
}

const DOTS = /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\.\.|\.\[|(?<![\p{L}\p{N}_\])"'?-])\.(?=[\p{L}_])/gsu;

/**
 * Torque's `.inputs.["a b"]` becomes Liquid's ` inputs[ "a b"]`, and backslashes are hidden from the parser.
 * The length is kept, so offsets hold for both.
 */
function translate(source: string, hasEscapes: boolean): string {
  const parsed = hasEscapes ? source : source.replaceAll('\\', '`');
  let result = '';
  for (const token of new Tokenizer(parsed).readTopLevelTokens(liquid.options)) {
    if (!TypeGuards.isDelimitedToken(token)) continue;
    const [begin, end] = token.contentRange;
    if (end - begin > LIMITS.expressionLength) {
      throw new Error(`an expression is longer than ${formatCount(LIMITS.expressionLength)} characters`);
    }
    const content = parsed
      .slice(begin, end)
      .replace(DOTS, (found) => (found === '.' ? ' ' : found === '.[' ? '[ ' : found));
    result += source.slice(result.length, begin) + content;
  }
  return result + source.slice(result.length);
}

function divert(output: Output, references: Reference[], source: string): Expression {
  const { token, value } = output;
  const text = source.slice(token.begin, token.end);
  // Liquid would print the first of two values and drop the second.
  const operators = value.initial.postfix.filter(TypeGuards.isOperatorToken);
  const joins = operators.filter(({ operator }) => operator !== 'not').length;
  if (value.initial.postfix.length - operators.length !== joins + 1) {
    throw new ParseError(
      new Error('it is not one value; write a name that holds spaces as .inputs.["a b"]'),
      token,
    );
  }
  const expression = { text, value, references, raw: value.filters.some(({ name }) => name === 'raw') };
  output.render = function* (context, emitter): IterableIterator<unknown> {
    const write = context.getRegister<WriteExpression>(WRITER_REGISTER);
    yield write(expression, emitter);
  };
  return expression;
}

/** Has the node and its children count their steps. */
function instrument(node: Template): void {
  const steps = stepsOfNode(node);
  const render = node.render.bind(node);
  node.render = (context, emitter): unknown => {
    rulesOf(context).spend(steps);
    return render(context, emitter);
  };
  if (node.children) for (const child of toValueSync(node.children(false, true))) instrument(child);
}

function explain(error: unknown, source: string): TemplateFault {
  const reason = describeError(error);
  const token = LiquidError.is(error) ? error.token : undefined;
  const [excerpt = ''] = source.slice(token?.begin, token?.end).split('\n', 1);
  const filter = /^undefined filter: (.*)/.exec(reason)?.[1];
  const hint =
    (filter === undefined ? undefined : suggestFilter(filter)) ??
    'Templates are Liquid. To pass Jinja on to Ansible, put it between {% raw %} and {% endraw %}.';
  return {
    code: 'invalid_template',
    message: `Bad template ${excerpt.slice(0, 200)}: ${reason}.`,
    hint,
    excerpt,
  };
}

/** Gives the literals of a node and its children what LiquidJS drops: a number's digits, and a text's backslashes. */
function restoreLiterals(node: Template, source: string, hasEscapes: boolean): void {
  for (const token of [...(node.arguments?.() ?? [])].flatMap(tokensIn)) {
    const text = source.slice(token.begin, token.end);
    if (TypeGuards.isQuotedToken(token) && !hasEscapes) Object.assign(token, { content: text.slice(1, -1) });
    if (!TypeGuards.isNumberToken(token)) continue;
    if (text.includes('.')) Object.assign(token, { content: new Fraction(text) });
    else if (INTEGER.test(text) && !hasEscapes) Object.assign(token, { content: numberOf(text) });
  }
  for (const child of node.children ? toValueSync(node.children(false, true)) : [])
    restoreLiterals(child, source, hasEscapes);
}

function tokensIn(argument: Value | Token | undefined): Token[] {
  if (argument instanceof Value) {
    const given = argument.filters.flatMap(({ args }) =>
      args.map((arg) => (Array.isArray(arg) ? arg[1] : arg)),
    );
    return [...argument.initial.postfix, ...given].flatMap(tokensIn);
  }
  if (TypeGuards.isPropertyAccessToken(argument))
    return [argument.variable, ...argument.props.filter((prop) => !TypeGuards.isNumberToken(prop))].flatMap(
      tokensIn,
    );
  return argument ? [argument] : [];
}
