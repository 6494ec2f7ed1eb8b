import { toValue, toValueSync, type Context, type Emitter } from 'liquidjs';
import { asText, parseStored, stringifyStored } from '../../json-text.ts';
import type { Json } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { LIMITS } from '../limits.ts';
import type { Piece } from '../rendered.ts';
import type { Scope, Value, Values } from '../scope.ts';
import { LONG_SECRET, secretTexts } from '../secret-texts.ts';
import { isStorable } from '../text-checks.ts';
import type { WorkBudget } from '../work-budget.ts';
import {
  compileTemplate,
  isTemplate,
  WRITER_REGISTER,
  type CompiledTemplate,
  type Expression,
  type WriteExpression,
} from './compile.ts';
import { liquid } from './liquid.ts';
import { findNamespaces, findSources, findUnknownRead, type UnknownRead } from './provenance.ts';
import type { Reference } from './references.ts';
import { explainFailure, quote, tooLarge, tooSlow, undefinedValue } from './render-errors.ts';
import { STEPS, stepsToRead } from './steps.ts';
import { Variables } from './variables.ts';

export interface Segment {
  piece: Piece;
  /** Its quotes and spaces are syntax: it is the template's own text, or a value marked `| raw`. */
  isCode: boolean;
  fromMember?: true;
}

export interface Evaluation {
  segments: Segment[];
  sensitive: boolean;
  /** The typed value of a template that is one whole `{{ }}`. */
  whole?: Value;
}

/** What is left for the templates of one YAML node. */
export interface Budget {
  characters: number;
}

export function createBudget(): Budget {
  return { characters: LIMITS.renderedCharacters };
}

/** Renders single templates against a scope, and remembers the secrets that they touch. */
export class Evaluator {
  readonly secrets = new Set<string>();
  readonly unknownReads: UnknownRead[] = [];
  readonly variables: Variables;
  private steps = 0;

  constructor(
    private readonly scope: Scope,
    private readonly work: WorkBudget,
  ) {
    this.variables = new Variables(scope);
  }

  evaluate(source: string, budget: Budget): Evaluation {
    if (!isTemplate(source)) return { segments: source === '' ? [] : [authored(source)], sensitive: false };
    const template = this.compile(source);
    const unknown = this.findUnknown(template.references);
    if (unknown) return placeholder(unknown.grain ?? 'an earlier grain', source);
    return this.run(template, budget);
  }

  knows(source: string): boolean {
    return !isTemplate(source) || !this.findUnknown(this.compile(source).references);
  }

  private findUnknown(references: readonly Reference[]): UnknownRead | undefined {
    const unknown = findUnknownRead(references, this.scope);
    if (unknown) this.unknownReads.push(unknown);
    return unknown;
  }

  /** For a template that is just `{{ .inputs }}` or `{{ .grains.G.outputs }}`: the values, each with its own origin. */
  findMembers(source: string): Values | undefined {
    const whole = isTemplate(source) ? this.compile(source).whole : undefined;
    const [reference, ...others] = whole?.references ?? [];
    if (!reference?.exact || others.length > 0 || whole?.value.filters.length !== 0) return undefined;
    const isNamespace =
      reference.keys.length === (['grains', 'env_references'].includes(reference.root) ? 2 : 0);
    return isNamespace ? findNamespaces(reference, this.scope)[0]?.values : undefined;
  }

  remember(data: Json): void {
    for (const text of secretTexts(data)) this.secrets.add(text);
  }

  /** A short text that is taken from a longer secret, such as its user name, stays readable in logs. */
  private rememberDerived(texts: string[], source: string): void {
    const isSecret = ({ length }: string): boolean =>
      length >= LONG_SECRET || [...this.secrets].some((secret) => secret.length === length);
    for (const text of texts.filter((each) => !this.secrets.has(each))) {
      this.spend(STEPS.secret + text.length, source);
      if (isSecret(text)) this.secrets.add(text);
    }
  }

  private compile(source: string): CompiledTemplate {
    const template = compileTemplate(source, !this.scope.attributes.followsDotLiquid);
    if ('code' in template)
      throw new Refusal('invalid', { code: template.code, message: template.message, hint: template.hint });
    return template;
  }

  private spend(steps: number, source: string): void {
    this.steps += steps;
    // What is refused here is never done, so it costs the other grains nothing.
    if (this.steps > LIMITS.stepsPerGrain) throw tooSlow(source);
    this.work.spend(steps);
  }

  private findSources(references: Reference[], source: string): Value[] {
    const sources = findSources(references, this.scope);
    this.spend(sources.length, source);
    return sources;
  }

  private run(template: CompiledTemplate, budget: Budget): Evaluation {
    const { source } = template;
    const spend = (steps: number): void => {
      this.spend(steps, source);
    };
    spend(STEPS.template + stepsToRead(source));
    const evaluation: Evaluation = { segments: [], sensitive: false };
    const charge = (text: string): string => {
      budget.characters -= text.length;
      if (budget.characters < 0) throw tooLarge(source);
      return text;
    };
    const page: Emitter = {
      buffer: '',
      write(text: string) {
        // Kinds parse the author's text, character by character.
        spend(text.length / 2);
        if (text !== '') evaluation.segments.push(authored(charge(text)));
      },
    };
    const sources = this.findSources(template.references, source);
    for (const { data } of [...new Set(sources)].filter(({ sensitive }) => sensitive)) {
      spend(4 * stepsToRead(data));
      this.remember(data);
    }
    // A variable can carry any value that the template reads to any of its expressions.
    const carried = template.locals.size > 0 ? combine(sources) : undefined;

    const { followsDotLiquid = false } = this.scope.attributes;
    const context = this.variables.createContext(template.references, { spend, followsDotLiquid });
    const write: WriteExpression = (expression, emitter) => {
      const result = this.compute(expression, context);
      spend(4 * stepsToRead(result));
      const data = toData(result);
      const origin = carried ?? combine(this.findSources(expression.references, source));
      const text = charge(asText(data));
      if (expression.raw) spend(text.length / 2);
      if (!isStorable(text)) throw new Error('it gives a NUL or a broken Unicode character');
      if (origin.sensitive) this.rememberDerived([text, ...secretTexts(data)], source);
      evaluation.sensitive ||= origin.sensitive;
      if (template.whole) evaluation.whole = { data, ...origin };
      // Any other emitter is that of a `capture`.
      if (emitter === page) evaluation.segments.push(interpolated(text, expression, origin));
      else emitter.write(text);
    };
    context.setRegister(WRITER_REGISTER, write);
    try {
      toValueSync(liquid.renderer.renderTemplates(template.parts, context, page));
    } catch (error) {
      throw explainFailure(error, template, this.scope);
    }
    return evaluation;
  }

  /** Liquid itself forgives undefined only when `default` is the first filter. */
  private compute({ value, text, references }: Expression, context: Context): unknown {
    const lastDefault = value.filters.findLastIndex(({ name }) => name === 'default');
    let result: unknown = toValueSync(value.initial.evaluate(context, lastDefault !== -1));
    for (const [index, filter] of value.filters.entries()) {
      result = toValueSync(filter.render(result, context));
      if (result === undefined && filter.name === 'key_access' && index > lastDefault) {
        throw undefinedValue(text, references[0], this.scope);
      }
    }
    return toValue(result);
  }
}

function toData(value: unknown): Json {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error('it gives no finite number');
  return parseStored(stringifyStored(value)) as Json;
}

function combine(sources: Value[]): Omit<Value, 'data'> {
  return {
    supplied: sources.some(({ supplied }) => supplied),
    sensitive: sources.some(({ sensitive }) => sensitive),
    ...(sources.some(({ fromMember }) => fromMember) && { fromMember: true }),
  };
}

function authored(text: string): Segment {
  return { piece: { origin: 'author', text }, isCode: true };
}

function interpolated(
  text: string,
  { text: expression, raw }: Expression,
  { supplied, fromMember }: Omit<Value, 'data'>,
): Segment {
  return {
    piece: supplied ? { origin: 'supplied', text, expression, raw } : { origin: 'author', text },
    isCode: raw,
    ...(fromMember && { fromMember }),
  };
}

function placeholder(grain: string, source: string): Evaluation {
  const text = `(known after ${grain} deploys)`;
  return {
    segments: [{ piece: { origin: 'supplied', text, expression: quote(source), raw: false }, isCode: false }],
    sensitive: false,
  };
}
