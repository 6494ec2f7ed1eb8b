import { Context, Liquid, Tag, type FilterImplOptions, type TagToken, type TopLevelToken } from 'liquidjs';
import { asText, isJsonObject, type Json } from '../../json.ts';
import { LIMITS } from '../limits.ts';
import { parseJsonText } from '../supplied-json.ts';

/** Every other tag reads files, or writes a value without a `{{ }}`, where its origin would be lost. */
const TAGS = ['if', 'unless', 'case', 'for', 'break', 'continue', 'assign', 'capture', 'raw', 'comment', '#'];

/** `sample` is random, and the `_exp` filters run a value as an expression. */
const FILTERS_OFF = /^sample$|_exp$/;

type Filter = Extract<FilterImplOptions, (...args: never[]) => unknown>;

/** What one rendering can see. */
export class TemplateContext extends Context {
  constructor(
    variables: object,
    readonly now: string,
    /** The maps of inputs, parameters and outputs, each with how it spells a name. */
    private readonly namespaces: WeakMap<object, (name: string) => string>,
    milliseconds: number,
  ) {
    super(variables, liquid.options, { sync: true, renderLimit: milliseconds }, { liquid });
  }

  /** In a namespace, a missing `size` is undefined, and not Liquid's count of keys. */
  override readProperty(...[object, key]: Parameters<Context['readProperty']>): unknown {
    const spell = this.namespaces.get(object);
    if (!spell) return super.readProperty(object, key);
    return typeof key === 'object' ? undefined : readOwn(object, spell(String(key)));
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
    // With templates of its own, the engine has no file system.
    templates: {},
  });
  for (const name of Object.keys(engine.tags))
    if (!TAGS.includes(name)) engine.registerTag(name, TagThatIsOff);
  for (const [name, filter] of Object.entries(engine.filters)) {
    if (FILTERS_OFF.test(name)) Reflect.deleteProperty(engine.filters, name);
    else if (name.startsWith('date') && typeof filter === 'function')
      engine.registerFilter(name, pinNow(filter));
  }
  Object.setPrototypeOf(engine.filters, null);
  Object.setPrototypeOf(engine.tags, null);
  engine.registerFilter('key_access', accessKey);
  return engine;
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

function readOwn(object: object, key: string): unknown {
  return Object.hasOwn(object, key) ? Reflect.get(object, key) : undefined;
}
