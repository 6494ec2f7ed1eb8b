import { didYouMean } from '../suggest.ts';
import { liquid } from './liquid.ts';

/** Those who write playbooks reach for Jinja's names, which are seldom near Liquid's in spelling. */
const LIQUID_NAMES = new Map([
  ['upper', 'upcase'],
  ['lower', 'downcase'],
  ['trim', 'strip'],
  ['length', 'size'],
  ['count', 'size'],
  ['unique', 'uniq'],
  ['int', 'to_integer'],
  ['d', 'default'],
  ['to_json', 'json'],
  ['tojson', 'json'],
  ['b64encode', 'base64_encode'],
  ['b64decode', 'base64_decode'],
  ['urlencode', 'url_encode'],
]);

export function suggestFilter(name: string): string | undefined {
  const own = LIQUID_NAMES.get(name);
  return own
    ? `Did you mean "${own}"? Templates are Liquid, and "${name}" is Jinja's name.`
    : didYouMean(name, Object.keys(liquid.filters));
}
