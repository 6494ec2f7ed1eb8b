import { type Document, listOperations } from './document.ts';
import { composeMainFlow } from './main-flow.ts';
import { composeRequest } from './request.ts';

const VARIABLES = [
  { key: 'baseUrl', value: 'http://127.0.0.1:8080', description: "The server's address, without /api." },
  { key: 'token', value: '', description: 'The admin token, or one from logging in.' },
  { key: 'space', value: 'default' },
  { key: 'blueprint', value: 'static-site', description: 'What the main flow launches.' },
  { key: 'environmentId', value: '', description: 'Set by the main flow.' },
  { key: 'runId', value: '', description: 'Set by the main flow.' },
];

/** The Postman collection for an OpenAPI document. It has no ids or times, so the same document gives the same file. */
export function composeCollection(openapi: object): object {
  const document = openapi as Document;
  const operations = listOperations(document);
  return {
    info: {
      name: document.info.title,
      description: `${document.info.description}\n\nSet the variable \`token\`, then run the folder "Main flow". Send the other folders' requests one at a time: some of them delete things.`,
      schema: 'https://schema.getpostman.com/json/collection/v2.1.0/collection.json',
    },
    auth: { type: 'bearer', bearer: [{ key: 'token', value: '{{token}}', type: 'string' }] },
    variable: VARIABLES,
    item: [
      composeMainFlow(operations),
      ...document.tags.map(({ name, description }) => ({
        name,
        description,
        item: operations
          .filter(({ tags }) => tags[0] === name)
          .map((operation) => ({ name: operation.summary, request: composeRequest(operation) })),
      })),
    ],
  };
}
