export interface Parameter {
  name: string;
  in: 'path' | 'query' | 'header';
  required?: boolean;
  description?: string;
  example?: string;
}

interface Schema {
  $ref?: string;
  examples?: unknown[];
}

interface Definition {
  operationId: string;
  summary: string;
  description?: string;
  tags: string[];
  security?: unknown[];
  parameters?: Parameter[];
  requestBody?: { content: { 'application/json': { schema: Schema } } };
}

/** What the collection needs of the OpenAPI document. */
export interface Document {
  info: { title: string; description: string };
  tags: { name: string; description: string }[];
  paths: Record<string, Record<string, Definition>>;
  components: { schemas: Record<string, Schema> };
}

export interface Operation extends Definition {
  method: string;
  path: string;
  body?: unknown;
}

/** Each operation, with the first example of its body. */
export function listOperations({ paths, components }: Document): Operation[] {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, definition]) => {
      const schema = definition.requestBody?.content['application/json'].schema;
      const named = components.schemas[schema?.$ref?.split('/').at(-1) ?? ''];
      const body = (named ?? schema)?.examples?.[0];
      if (schema && body === undefined) {
        throw new Error(
          `The body of ${definition.operationId} has no example. Add \`examples\` to its .meta().`,
        );
      }
      return { ...definition, method: method.toUpperCase(), path, body };
    }),
  );
}
