import type { Scope, Values } from '../scope.ts';
import { TemplateContext } from './liquid.ts';
import { findAttribute, pick } from './provenance.ts';
import type { Reference } from './references.ts';

/** Shows Liquid the data of a scope: only the part that a template names, since a scope may hold a thousand grains. */
export class Variables {
  private readonly unwrapped = new Map<Values, object>();
  private readonly namespaces = new WeakMap<object, (name: string) => string>();

  constructor(private readonly scope: Scope) {}

  createContext(references: readonly Reference[], milliseconds: number): TemplateContext {
    const { inputs, params, attributes, now } = this.scope;
    const variables: Record<string, unknown> = {
      inputs: this.unwrap(inputs),
      params: this.unwrap(params, (name) => name.toLowerCase()),
      grains: this.showGrains(references),
    };
    for (const { root } of references) {
      const attribute = findAttribute(root);
      if (attribute) variables[root] = attributes[attribute];
    }
    return new TemplateContext(variables, now, this.namespaces, milliseconds);
  }

  private showGrains(references: readonly Reference[]): object {
    const { grains } = this.scope;
    const names = references.flatMap(({ root, keys: [name] }) =>
      root === 'grains' ? (name ?? Object.keys(grains)) : [],
    );
    return Object.fromEntries(
      names.flatMap((name) =>
        pick(grains, name).flatMap((grain) =>
          grain === 'unknown' ? [] : [[name, { outputs: this.unwrap(grain.outputs), is_active: true }]],
        ),
      ),
    );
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
