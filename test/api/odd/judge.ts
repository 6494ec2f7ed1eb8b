import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { Sent } from './requests.ts';

export type Reply = Awaited<ReturnType<typeof send>>;

/** Unlike fetch, this leaves the path as it is. Of a stream, which may never end, it takes only the head. */
export async function send(origin: string, token: string, method: string, { path, headers, body }: Sent) {
  const length = { 'content-length': Buffer.byteLength(body ?? '') };
  const options = { method, path, headers: { ...headers, ...length, authorization: `Bearer ${token}` } };
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    request(origin, options, resolve).on('error', reject).end(body);
  });
  const type = reply.headers['content-type']?.split(';')[0] ?? '';
  if (type !== 'application/json') reply.destroy();
  return { status: reply.statusCode, type, text: type === 'application/json' ? await text(reply) : '' };
}

/** Gives a function that says how a reply departs from the OpenAPI document, if it does. */
export function createJudge(document) {
  const ajv = new Ajv2020({ strict: false, inlineRefs: false, code: { optimize: false } });
  ajv.addFormat('date-time', /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
  ajv.addSchema({ components: document.components }, 'api');
  const validators = new Map();

  return (operation, { status, type, text }: Reply): string | undefined => {
    if (status >= 500) return 'a failure';
    const { schema } = operation.responses[status]?.content?.[type] ?? {};
    if (!schema) return `undocumented, as ${type}`;
    if (type !== 'application/json') return undefined;
    const source = JSON.stringify(schema).replaceAll('"#/', '"api#/');
    if (!validators.has(source)) validators.set(source, ajv.compile(JSON.parse(source)));
    const validate = validators.get(source);
    return validate(JSON.parse(text)) ? undefined : ajv.errorsText(validate.errors);
  };
}
