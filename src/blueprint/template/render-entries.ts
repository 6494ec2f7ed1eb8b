import { isJsonObject, type Json, type JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import type { Entry } from '../fields.ts';
import { jsonOf, type Rendered, type RenderedEntry, textOf } from '../rendered.ts';
import type { Values } from '../scope.ts';
import { checkName, findJsonFault, parseJsonText } from '../text-checks.ts';
import { type Budget, createBudget, type Evaluator } from './evaluate.ts';
import { quote } from './render-errors.ts';
import { NodeRendering } from './render-node.ts';

const SPREAD = '_';

export function renderEntries(entries: Entry[], evaluator: Evaluator): RenderedEntry[] {
  const budget = createBudget();
  const byName = new Map<string, RenderedEntry>();
  for (const entry of entries) {
    for (const rendered of renderEntry(entry, evaluator, budget)) {
      const problem = checkName(rendered.name, 'entry');
      const message = `${quote(entry.name)} gives a name that is empty, too long or holds a control character.`;
      if (problem) throw new Refusal('invalid', { ...problem, message });
      byName.set(rendered.name, rendered);
    }
  }
  return [...byName.values()];
}

/** A value that replaces a sensitive one is sensitive too. */
export function overrideEntries(
  entries: RenderedEntry[],
  given: JsonObject,
  evaluator: Evaluator,
): RenderedEntry[] {
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  for (const [name, data] of Object.entries(given)) {
    const { suppliedName = true, sensitive = false } = byName.get(name) ?? {};
    if (sensitive) evaluator.remember(data);
    byName.set(name, { name, suppliedName, sensitive, value: wrap(data, true, name) });
  }
  return [...byName.values()];
}

/** Values as entries, with no template in between. */
export function entriesOfValues(values: Values): RenderedEntry[] {
  return Object.entries(values).map(([name, { data, supplied, sensitive, fromMember }]) => ({
    ...{ name, sensitive, fromMember },
    suppliedName: false,
    value: wrap(data, supplied, name),
  }));
}

function renderEntry({ name, value }: Entry, evaluator: Evaluator, budget: Budget): RenderedEntry[] {
  if (name === SPREAD) return spread(value, evaluator, budget);
  const rendering = new NodeRendering(evaluator, budget);
  const renderedName = textOf(rendering.pieces(name));
  const suppliedName = rendering.supplied;
  const rendered = rendering.node(value);
  const { sensitive, fromMember } = rendering;
  return [
    { name: renderedName, suppliedName, value: rendered, sensitive, ...(fromMember && { fromMember }) },
  ];
}

function spread(node: Json, evaluator: Evaluator, budget: Budget): RenderedEntry[] {
  if (isJsonObject(node)) {
    return Object.entries(node).flatMap(([name, value]) => renderEntry({ name, value }, evaluator, budget));
  }
  if (node === null) return [];
  if (typeof node !== 'string') throw cannotSpread(JSON.stringify(node), 'is not a dict');
  if (!evaluator.knows(node)) return [];
  const rendering = new NodeRendering(evaluator, budget);
  const dict = toDict(jsonOf(rendering.node(node)), node);
  const members = evaluator.findMembers(node);
  if (rendering.sensitive && !members) evaluator.remember(dict);
  return Object.entries(dict).map(([name, data]) => {
    const { supplied, sensitive, fromMember } = members?.[name] ?? rendering;
    return {
      name,
      suppliedName: rendering.supplied,
      value: wrap(data, supplied, node),
      sensitive,
      ...(fromMember && { fromMember }),
    };
  });
}

function toDict(data: Json, template: string): JsonObject {
  if (data === null || (typeof data === 'string' && data.trim() === '')) return {};
  const dict = typeof data === 'string' ? parseJsonText(data) : data;
  if (!isJsonObject(dict)) throw cannotSpread(template, 'is neither a dict nor a JSON object');
  const fault = findJsonFault(dict);
  if (fault !== undefined) throw cannotSpread(template, fault);
  return dict;
}

function wrap(data: Json, supplied: boolean, expression: string): Rendered {
  if (typeof data !== 'string') return { type: 'data', data, supplied };
  return {
    type: 'text',
    pieces: [
      supplied
        ? { origin: 'supplied', text: data, expression, raw: false }
        : { origin: 'author', text: data },
    ],
  };
}

function cannotSpread(template: string, fault: string): Refusal {
  return new Refusal('invalid', {
    code: 'invalid_spread',
    message: `"_" cannot spread ${quote(template)}: it ${fault}.`,
  });
}
