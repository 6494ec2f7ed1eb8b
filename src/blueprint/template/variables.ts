import type { GrainResult, Scope, Value, Values } from '../scope.ts';
import { parseScriptOutput } from '../script-outputs.ts';
import { showBindings } from './bindings.ts';
import { TemplateContext, type Rules } from './liquid.ts';
import { findAttribute, pick } from './provenance.ts';
import type { Reference } from './references.ts';

/** Shows Liquid the data of a scope: only the part that a template names, since a scope may hold a thousand grains. */
export class Variables {
  readonly skippedGrainsRead = new Set<string>();
  private readonly unwrapped = new Map<Values, object>();
  private readonly namespaces = new WeakMap<object, (name: string) => string>();

  constructor(private readonly scope: Scope) {}

  createContext(references: readonly Reference[], rules: Rules): TemplateContext {
    const { inputs, params, attributes, now } = this.scope;
    const variables: Record<string, unknown> = {
      inputs: this.unwrap(inputs),
      params: this.unwrap(params, (name) => name.toLowerCase()),
      grains: this.showGrains(references),
      env_references: Object.fromEntries(
        Object.entries(this.scope.references ?? {}).map(([name, outputs]) => [
          name,
          { outputs: this.unwrap(outputs) },
        ]),
      ),
    };
    const { bindings, search } = this.scope;
    if (search) variables.value = search.data;
    const bound = references.filter(({ root }) => root === 'bindings');
    if (bindings && bound.length > 0)
      variables.bindings = showBindings(bindings, bound, (values) => this.unwrap(values));
    for (const { root } of references) {
      const attribute = findAttribute(root);
      if (attribute) variables[root] = attributes[attribute];
    }
    return new TemplateContext(variables, now, this.namespaces, rules);
  }

  private showGrains(references: readonly Reference[]): object {
    const { grains } = this.scope;
    const names = references.flatMap(({ root, keys: [name] }) =>
      root === 'grains' ? (name ?? Object.keys(grains)) : [],
    );
    return Object.fromEntries(
      names.flatMap((name) =>
        pick(grains, name).flatMap((grain) =>
          grain === 'unknown' ? [] : [[name, this.showGrain(name, grain, references)]],
        ),
      ),
    );
  }

  private showGrain(name: string, grain: GrainResult, references: readonly Reference[]): object {
    if (grain.skipped) {
      const read = references.filter(
        ({ root, keys }) => root === 'grains' && keys[0] === name && outputsPart(keys[1]),
      );
      if (read.length > 0) this.skippedGrainsRead.add(name);
      return {
        outputs: {},
        ...emptyAlong(read.map(({ keys }) => keys.slice(1)).filter((path) => path.length > 1)),
        is_active: false,
      };
    }
    const commands = Object.entries(grain.commands ?? {}).map(
      ([command, { outputs, output }]) =>
        [command, { outputs: this.unwrap(outputs), output: output?.data }] as const,
    );
    return {
      ...this.showOutputs(grain.outputs),
      activities: { deploy: { commands: Object.fromEntries(commands) } },
      is_active: true,
    };
  }

  private showOutputs(all: Values): { outputs: object; scripts: object } {
    if (!Object.keys(all).some(parseScriptOutput)) return { outputs: this.unwrap(all), scripts: {} };
    const own: [string, Value][] = [];
    const hooks = new Map<string, Values>();
    for (const [output, value] of Object.entries(all)) {
      const script = parseScriptOutput(output);
      if (script) hooks.set(script.hook, { ...hooks.get(script.hook), [script.name]: value });
      else own.push([output, value]);
    }
    const scripts = [...hooks].map(([hook, values]) => [hook, { outputs: this.unwrap(values) }] as const);
    return { outputs: this.unwrap(Object.fromEntries(own)), scripts: Object.fromEntries(scripts) };
  }

  private unwrap(values: Values, spell: (name: string) => string = String): object {
    const known = this.unwrapped.get(values);
    if (known) return known;
    const data = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.data]));
    this.unwrapped.set(values, data);
    this.namespaces.set(data, spell);
    return data;
  }
}

function outputsPart(part: string | undefined): boolean {
  return part === 'outputs' || part === 'activities' || part === 'scripts';
}

/** Nested maps in which each of the paths leads to empty text. */
function emptyAlong(paths: string[][]): object {
  const firsts = new Set(paths.flatMap(([first]) => first ?? []));
  return Object.fromEntries(
    [...firsts].map((key) => {
      const deeper = paths.filter((path) => path[0] === key && path.length > 1).map((path) => path.slice(1));
      return [key, deeper.length > 0 ? emptyAlong(deeper) : ''];
    }),
  );
}
