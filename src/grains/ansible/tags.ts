import { UNSAFE_KEY } from '../../blueprint/yaml/tree.ts';
import type { JsonObject } from '../../json.ts';
import { type Run, TAGS_VARIABLE } from '../sdk/run.ts';

/** A key cannot be marked as text, so a name is left out if Ansible could take it for a template or a marker. */
const UNSAFE_NAME = /\{[{%#]|^#jinja2|^__ansible/;

/** The extra variable with the environment's tags, whose values are never evaluated. */
export function tagsVariable({ tags }: Run): JsonObject {
  const safe = [...tags].filter(([name]) => !UNSAFE_NAME.test(name));
  return {
    [TAGS_VARIABLE]: Object.fromEntries(safe.map(([name, value]) => [name, { [UNSAFE_KEY]: value }])),
  };
}
