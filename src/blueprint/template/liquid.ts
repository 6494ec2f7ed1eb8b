import {
  CaseTag,
  Context,
  defaultOperators,
  type Emitter,
  evalToken,
  type FilterImplOptions,
  Liquid,
  type Operators,
  Tag,
  type TagToken,
  type TopLevelToken,
  toValue,
} from 'liquidjs';
import { asText, stringifyJson } from '../../json-text.ts';
import { ExactNumber, isJsonObject, type Json } from '../../json.ts';
import { LIMITS } from '../limits.ts';
import { parseJsonText } from '../text-checks.ts';
import { ARITHMETIC, calculate, FOR_LONG_INTEGERS, holdsLongInteger } from './arithmetic.ts';
import { compareStrictly, COMPARISONS } from './operators.ts';
import { STEPS, stepsOfFilter, stepsToRead, stepsToSearch } from './steps.ts';

/** Every other tag reads files, or writes a value without a `{{ }}`, where its origin would be lost. */
const TAGS = ['if', 'unless', 'case', 'for', 'break', 'continue', 'assign', 'capture', 'raw', 'comment', '#'];

/** `sample` is random, and the `_exp` filters run a value as an expression. */
const FILTERS_OFF = /^sample$|_exp$/;

type Filter = Extract<FilterImplOptions, (...args: never[]) => unknown>;

export interface Rules {
  /** Throws once too many steps have been taken. */
  spend(steps: number): void;
  /** Otherwise comparisons convert no types, and arithmetic is JavaScript's. */
  followsDotLiquid: boolean;
}

/** What one rendering can see. It counts the steps that Liquid takes. */
export class TemplateContext extends Context {
  constructor(
    variables: object,
    readonly now: string,
    /** The maps of inputs, parameters and outputs, each with how it spells a name. */
    private readonly namespaces: WeakMap<object, (name: string) => string>,
    readonly rules: Rules,
  ) {
    super(variables, liquid.options, { sync: true }, { liquid });
    // Liquid checks the time for each turn of a loop and each node, and reports a range or a text before making it.
    this.renderLimit.check = () => {
      rules.spend(1);
    };
    const useMemory = this.memoryLimit.use.bind(this.memoryLimit);
    this.memoryLimit.use = (count) => {
      useMemory(count);
      if (count > 0) rules.spend(count / 8);
    };
  }

  override _get(path: Parameters<Context['_get']>[0]): unknown {
    const value = super._get(path);
    // A name is looked for in each enclosing loop.
    this.rules.spend(stepsToRead(value) + this.getRegister<unknown[]>('forloops', []).length / 8);
    return value;
  }

  /** In a namespace, a missing `size` is undefined, and not Liquid's count of keys. */
  override readProperty(...[object, key]: Parameters<Context['readProperty']>): unknown {
    if (object instanceof ExactNumber) return undefined;
    const spell = this.namespaces.get(object);
    const countsKeys = key === 'size' && !Array.isArray(object) && isJsonObject(object);
    this.rules.spend(1 + stepsToRead(key) + (countsKeys ? 4 * stepsToRead(object) : 0));
    const value: unknown = spell ? readName(object, key, spell) : super.readProperty(object, key);
    if (value === undefined) this.rules.spend(STEPS.undefinedValue);
    return value;
  }
}

export function rulesOf(context: Context): Rules {
  if (context instanceof TemplateContext) return context.rules;
  throw new Error('it needs a context of its own, which cannot be counted');
}

/** Liquid's own does not compare with the engine's `==`. */
class ConvertingCaseTag extends CaseTag {
  override *render(context: Context, emitter: Emitter): Generator<unknown, void> {
    const { renderer } = this.liquid;
    const target: unknown = yield this.value.value(context, true);
    let isMatched = false;
    for (const { values, templates } of this.branches) {
      for (const token of values) {
        if (!compare('==', target, yield evalToken(token, context, true), context)) continue;
        isMatched = true;
        yield renderer.renderTemplates(templates, context, emitter);
        break;
      }
    }
    if (!isMatched) yield renderer.renderTemplates(this.elseTemplates, context, emitter);
  }
}

class TagThatIsOff extends Tag {
  constructor(token: TagToken, rest: TopLevelToken[], engine: Liquid) {
    super(token, rest, engine);
    throw new Error(`the tag "${token.name}" is turned off`);
  }

  render(): void {
    // Never reached: the constructor throws.
  }
}

export const liquid = createLiquid();

function createLiquid(): Liquid {
  const engine = new Liquid({
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    ownPropertyOnly: true,
    timezoneOffset: 0,
    locale: 'en-US',
    memoryLimit: LIMITS.renderedCharacters,
    operators: createOperators(),
    // With templates of its own, the engine has no file system.
    templates: {},
  });
  for (const name of Object.keys(engine.tags))
    if (!TAGS.includes(name)) engine.registerTag(name, TagThatIsOff);
  engine.registerTag('case', ConvertingCaseTag);
  engine.registerFilter('key_access', accessKey);
  engine.registerFilter('json_escape', (value: unknown) => JSON.stringify(toText(value)).slice(1, -1));
  for (const name of ['json', 'jsonify']) engine.registerFilter(name, toJsonText);
  for (const [name, filter] of Object.entries(engine.filters)) {
    if (FILTERS_OFF.test(name)) Reflect.deleteProperty(engine.filters, name);
    else if (typeof filter === 'function') engine.registerFilter(name, countSteps(name, adapt(name, filter)));
  }
  Object.setPrototypeOf(engine.filters, null);
  Object.setPrototypeOf(engine.tags, null);
  return engine;
}

function createOperators(): Operators {
  const comparisons = Object.keys(COMPARISONS).map((operator): [string, Operators[string]] => [
    operator,
    (left: unknown, right: unknown, context: Context) => compare(operator, left, right, context),
  ]);
  return { ...defaultOperators, ...Object.fromEntries(comparisons) };
}

function compare(operator: string, left: unknown, right: unknown, context: Context): boolean {
  const rules = rulesOf(context);
  const search = operator === 'contains' && typeof left === 'string' ? stepsToSearch(left, right) : 0;
  rules.spend(STEPS.operator + 4 * (stepsToRead(left) + stepsToRead(right)) + search);
  const converting = rules.followsDotLiquid ? COMPARISONS[operator] : undefined;
  return converting ? converting(left, right, context) : compareStrictly(operator, left, right, context);
}

function countSteps(name: string, filter: Filter): Filter {
  return function (value: unknown, ...args: unknown[]): unknown {
    rulesOf(this.context).spend(stepsOfFilter(name, value, args));
    return filter.call(this, value, ...args);
  };
}

function adapt(name: string, filter: Filter): Filter {
  if (name.startsWith('date')) return pinNow(filter);
  if (name === 'split') return joinBlanks(filter);
  const operation = ARITHMETIC[name];
  const exactly = FOR_LONG_INTEGERS[name];
  if (!operation && !exactly) return filter;
  return function (value: unknown, ...args: unknown[]): unknown {
    const { followsDotLiquid } = rulesOf(this.context);
    if (operation && followsDotLiquid) return calculate(operation, value, args[0]);
    return exactly && [value, args].some(holdsLongInteger)
      ? exactly(value, args[0])
      : filter.call(this, value, ...args);
  };
}

function toJsonText(this: ThisParameterType<Filter>, value: unknown, indent = 0): string {
  const text = stringifyJson(value, indent);
  this.context.memoryLimit.use(text.length);
  return text;
}

/** Liquid takes quadratic time to split a long stretch of blanks on " ", and one blank gives the same words. */
function joinBlanks(split: Filter): Filter {
  return function (value: unknown, separator: unknown): unknown {
    if (toText(separator) !== ' ') return split.call(this, value, separator);
    return split.call(this, toText(value).replace(/[ \t\n\v\f\r]+/g, ' '), separator);
  };
}

/** As Liquid's filters read a value. */
function toText(value: unknown): string {
  return Array.isArray(value) ? value.map(toText).join('') : String(toValue(value) ?? '');
}

/** Destroy must see the time that deploy saw. */
function pinNow(filter: Filter): Filter {
  return function (value: unknown, ...args: unknown[]): unknown {
    const isNow = value === 'now' || value === 'today';
    return filter.call(
      this,
      isNow && this.context instanceof TemplateContext ? this.context.now : value,
      ...args,
    );
  };
}

function accessKey(value: Json | undefined, key: Json | undefined): unknown {
  const data = typeof value === 'string' ? parseJsonText(value) : value;
  return isJsonObject(data) ? readOwn(data, asText(key ?? null)) : undefined;
}

function readName(namespace: object, key: unknown, spell: (name: string) => string): unknown {
  return typeof key === 'object' ? undefined : readOwn(namespace, spell(toText(key)));
}

function readOwn(object: object, key: string): unknown {
  return Object.hasOwn(object, key) ? Reflect.get(object, key) : undefined;
}
