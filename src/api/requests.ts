import { decodeText } from '../blueprint/decode.ts';
import { parseJson } from '../json-text.ts';
import { isCollection } from '../json.ts';
import { Refusal } from '../problem.ts';
import type { Api } from './route.ts';

/** Room for the largest blueprint in base64, and its inputs. */
export const MAX_BODY_BYTES = 4 * 2 ** 20;
const MAX_DEPTH = 64;

/** Reads requests the way clients really send them, before any route's schema sees them. */
export function readRequests(app: Api): void {
  // A body is JSON whatever its label says: `curl -d` calls it a form.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body: Buffer, done) => {
    try {
      done(null, parseBody(body));
    } catch (error) {
      done(error as Error);
    }
  });

  app.addHook('onRequest', (request, _reply, done) => {
    if (request.url.includes('%00')) {
      done(
        new Refusal('malformed', {
          code: 'invalid_request',
          message: 'The URL holds a NUL character (%00).',
        }),
      );
    } else done();
  });
}

function parseBody(body: Buffer): unknown {
  const text = decode(body);
  if (text.trim() === '') return undefined;
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    // The parser's own message may quote the body, and with it a secret.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    throw new Refusal('malformed', {
      code: 'invalid_json',
      message: `The body is not valid JSON${position === undefined ? '' : `, at character ${position}`}.`,
      hint: 'Send one JSON object, with straight double quotes and no comments or trailing commas. YAML goes to the validation route, as application/yaml.',
    });
  }
  if (isDeeperThan(value, MAX_DEPTH)) throw tooDeep();
  return value;
}

function tooDeep(): Refusal {
  const message = `The body nests deeper than ${String(MAX_DEPTH)} levels.`;
  return new Refusal('malformed', { code: 'body_too_deep', message });
}

function decode(body: Buffer): string {
  try {
    return decodeText(body);
  } catch {
    throw new Refusal('malformed', {
      code: 'invalid_encoding',
      message: 'The body is neither UTF-8 nor UTF-16 with a byte order mark.',
      hint: 'Send it as UTF-8.',
    });
  }
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (!isCollection(value)) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1));
}
