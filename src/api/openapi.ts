import swagger, { type SwaggerTransformObject } from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { VERSION } from '../version.ts';
import type { Api } from './route.ts';

/** Collects the routes' schemas into one document, and serves it with a page to try it from. */
export async function serveOpenApi(app: Api): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'Grainyard',
        version: VERSION,
        description:
          'Launches environments from YAML blueprints. Routes that Quali Torque also has keep its paths and shapes.',
        license: { name: 'Apache-2.0', identifier: 'Apache-2.0' },
      },
      servers: [{ url: '/' }],
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
      tags: [
        { name: 'Environments', description: 'Launch, read and end environments.' },
        { name: 'Environments as code', description: 'Files in git that each keep one environment.' },
        { name: 'Runs', description: 'Each attempt to deploy or destroy a grain, and its log.' },
        { name: 'Blueprints', description: "The blueprints in a space's repositories." },
        { name: 'Repositories', description: 'The git repositories connected to a space.' },
        { name: 'Parameters', description: 'Values that blueprints read as `.params.NAME`.' },
        { name: 'Credentials', description: 'Secrets that grains name under `authentication`.' },
        { name: 'Input sources', description: 'HTTP servers that list the choices of an input.' },
        { name: 'Tags', description: 'Names and values that environments carry, and pass to their grains.' },
        { name: 'Spaces', description: 'A space holds repositories and environments.' },
        { name: 'People', description: 'Users, groups, their roles, and what they did.' },
        { name: 'Tokens', description: 'Logging in, and tokens for programs.' },
        { name: 'Workflows', description: 'Blueprints that run once, alone or on an environment.' },
        { name: 'Webhooks', description: 'Messages to other services, Slack, Teams and email.' },
        { name: 'Policies', description: 'Rego files that refuse a request, or send it for approval.' },
        { name: 'Operations', description: 'For whoever runs the server.' },
      ],
    },
    transform: jsonSchemaTransform,
    transformObject: (document) =>
      withExamples(withoutUnusedSchemas(offeringYaml(jsonSchemaTransformObject(document)))),
  });
  await app.register(swaggerUi, {
    routePrefix: '/docs',
    // The other layout's logo breaks the content security policy.
    uiConfig: { layout: 'BaseLayout' },
    theme: { title: 'Grainyard API' },
  });
  app.get('/openapi.json', { schema: { hide: true } }, () => app.swagger());
}

type Document = ReturnType<SwaggerTransformObject>;

/** A route's schema describes one body; the validation route also takes the file itself. */
function offeringYaml(document: Document): Document {
  const operation = document.paths?.['/api/spaces/{space}/validations/blueprints']?.post;
  const { content } = (operation as { requestBody: { content: Record<string, unknown> } }).requestBody;
  content['application/yaml'] = { schema: { type: 'string', examples: ['spec_version: 2\ngrains: {}\n'] } };
  return document;
}

/** Zod leaves out the examples of a schema that transforms, taking them for results. Ours are requests. */
function withExamples(document: Document): Document {
  const { components } = document as { components: { schemas: Record<string, { examples?: unknown }> } };
  for (const [id, schema] of z.globalRegistry._idmap) {
    const input = components.schemas[`${id}Input`];
    if (input) input.examples = z.globalRegistry.get(schema)?.examples;
  }
  return document;
}

/** Each named schema comes in an input and an output form, of which most need one. */
function withoutUnusedSchemas(document: Document): Document {
  const { components } = document as { components: { schemas: Record<string, unknown> } };
  const namedIn = (part: unknown): string[] =>
    [...JSON.stringify(part).matchAll(/#\/components\/schemas\/(\w+)/g)].map(([, name = '']) => name);
  const used = new Set(namedIn(document.paths));
  for (const name of used) for (const inner of namedIn(components.schemas[name])) used.add(inner);
  components.schemas = Object.fromEntries([...used].sort().map((name) => [name, components.schemas[name]]));
  return document;
}
