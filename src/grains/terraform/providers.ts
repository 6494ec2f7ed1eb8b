import type { Piece, Rendered } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { isJsonObject, type Json, type JsonObject } from '../../json.ts';
import type { ProviderOverride } from './job.ts';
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

/** The `provider` blocks, in Terraform's JSON syntax. */
export function providerBlocks(providers: ProviderOverride[]): JsonObject {
  if (providers.length === 0) return {};
  return { provider: providers.map(({ name, attributes }) => ({ [name]: attributes })) };
}

/** What goes in the `terraform` block. */
export function requirementsBlock(providers: ProviderOverride[]): JsonObject {
  const required = providers.filter(({ requirement }) => Object.keys(requirement).length > 0);
  if (required.length === 0) return {};
  return {
    required_providers: Object.fromEntries(required.map(({ name, requirement }) => [name, requirement])),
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
  const text = pieces.map((piece) => piece.text).join('');
  return pieces.some(({ origin }) => origin === 'supplied') ? escapeText(text) : text;
}

function escapeData(data: Json): Json {
  if (typeof data === 'string') return escapeText(data);
  if (Array.isArray(data)) return data.map(escapeData);
  if (!isJsonObject(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [escapeText(key), escapeData(value)]));
}

function escapeText(text: string): string {
  return text.replace(/([$%])\{/g, '$1$1{');
}
