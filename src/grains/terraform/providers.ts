import { textOf, type Piece, type Rendered } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { stringifyJson } from '../../json-text.ts';
import { isJsonObject, type Json, type JsonObject } from '../../json.ts';
import { escapeTemplate } from './hcl.ts';
import type { ProviderOverride } from './job.ts';
import { providerKey, type Module } from './module.ts';
import type { ProviderSpec } from './spec.ts';

export function prepareProvider(spec: ProviderSpec, render: Renderer): ProviderOverride {
  const attributes = expressionOf(render.node(spec.attributes ?? {}));
  const source = render.text(spec.source ?? '');
  const version = render.text(spec.version ?? '');
  return {
    name: spec.name,
    requirement: { ...(source !== '' && { source }), ...(version !== '' && { version }) },
    attributes: isJsonObject(attributes) ? attributes : {},
  };
}

/** By name. An override file can only change a block that the module has, and any other file can only add one. */
export function providerFiles(providers: ProviderOverride[], module: Module): Record<string, string> {
  if (providers.length === 0) return {};
  const blocks = (inModule: boolean): JsonObject[] =>
    providers
      .filter(
        ({ name, attributes }) => module.providers.includes(providerKey(name, attributes.alias)) === inModule,
      )
      .map(({ name, attributes }) => ({ [name]: attributes }));
  const required = providers
    .filter(({ requirement }) => Object.keys(requirement).length > 0)
    .map(({ name, requirement }) => [name, { ...module.requirements[name], ...requirement }] as const);
  const file = (provider: JsonObject[], rest = {}): string =>
    stringifyJson({ ...rest, ...(provider.length > 0 && { provider }) }, 2);
  return {
    'zz_grainyard.tf.json': file(blocks(false)),
    'zz_grainyard_override.tf.json': file(blocks(true), {
      terraform: { required_providers: Object.fromEntries(required) },
    }),
  };
}

/** Every string and key is a template to Terraform. The author's `${var.x}` stays one; supplied text does not. */
function expressionOf(node: Rendered): Json {
  switch (node.type) {
    case 'text':
      return templateOf(node.pieces);
    case 'data':
      return escapeData(node.data);
    case 'list':
      return node.items.map(expressionOf);
    case 'map':
      return Object.fromEntries(node.entries.map(({ key, value }) => [templateOf(key), expressionOf(value)]));
  }
}

/** Beside a value nothing is live: the value could stand inside the author's `${ }`, or complete one. */
function templateOf(pieces: Piece[]): string {
  const text = textOf(pieces);
  return pieces.some(({ origin }) => origin === 'supplied') ? escapeTemplate(text) : text;
}

function escapeData(data: Json): Json {
  if (typeof data === 'string') return escapeTemplate(data);
  if (Array.isArray(data)) return data.map(escapeData);
  if (!isJsonObject(data)) return data;
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [escapeTemplate(key), escapeData(value)]),
  );
}
