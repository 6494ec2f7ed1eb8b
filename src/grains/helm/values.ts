import { jsonOf, type RenderedEntry } from '../../blueprint/rendered.ts';
import { asText, stringifyJson } from '../../json-text.ts';
import { ExactNumber, isCollection, isJsonObject, type Json, type JsonObject, mapOf } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import type { Values } from './job.ts';

const DEEPEST = 30;
const LARGEST_INDEX = 999;
/** From here on, Go prints a float with an exponent. */
const MILLION = 1_000_000n;
const SEGMENT = /((?:\\.|[^.[\\])+)((?:\[\d+\])*)(?:\.(?!$)|$)/gsy;

type Step = string | number;
type Node = Json | Node[] | Map<string, Node>;

/** Reads each input's name, and types its text, as `helm --set` does. Lists and maps stay as they are. */
export function valuesOf(inputs: RenderedEntry[]): Values {
  let root: Node = new Map<string, Node>();
  const settings = new Map<Json, string>();
  for (const { name, value, sensitive } of inputs) {
    const steps = parseKey(name);
    const data = jsonOf(value);
    const typed = data === null || isCollection(data) ? data : typeText(asText(data), sensitive);
    if (typed instanceof ExactNumber && !sensitive) settings.set(typed, `${writeKey(steps)}=${typed.text}`);
    root = place(root, steps, typed, name);
  }
  const tree = toJson(root) as JsonObject;
  // A later input may have replaced a number.
  return { tree, integers: leavesOf(tree).flatMap((leaf) => settings.get(leaf) ?? []) };
}

/** JSON that a YAML parser reads the same. YAML refuses these characters, or takes them for line breaks. */
export function writeValues(tree: JsonObject): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${stringifyJson(tree).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape)}\n`;
}

/** A secret number may not go on a command line, so a long one stays text, which keeps its digits. */
function typeText(text: string, sensitive: boolean): Json {
  if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase()) as Json;
  if (!/^(0|[1-9]\d{0,18}|[-+]\d{1,40})$/.test(text)) return text;
  const integer = BigInt(text);
  const fits = sensitive ? -MILLION < integer && integer < MILLION : BigInt.asIntN(64, integer) === integer;
  return fits ? new ExactNumber(String(integer)) : text;
}

function parseKey(name: string): Step[] {
  const segments = [...name.matchAll(SEGMENT)];
  const steps = segments.flatMap(([, key = '', indexes = '']) => [
    key.replace(/\\(.)/gs, '$1'),
    ...(indexes.match(/\d+/g) ?? []).map(Number),
  ]);
  const isWhole = segments.map(([text]) => text).join('') === name;
  if (
    isWhole &&
    steps.length <= DEEPEST &&
    steps.every((step) => typeof step === 'string' || step <= LARGEST_INDEX)
  )
    return steps;
  throw invalidKey(
    `The input "${name}" is not the path of a value.`,
    `Write it as image.tag or hosts[0].name, with a backslash before a dot within a key. A path has up to ${String(DEEPEST)} parts, and an index is at most ${String(LARGEST_INDEX)}.`,
  );
}

function writeKey(steps: Step[]): string {
  const parts = steps.map((step) =>
    typeof step === 'number' ? `[${String(step)}]` : `.${step.replace(/[\\.,=[]/g, '\\$&')}`,
  );
  return parts.join('').slice(1);
}

function place(node: Node | undefined, [step, ...rest]: Step[], value: Json, name: string): Node {
  if (step === undefined) return value;
  if (typeof step === 'number' && (node == null || Array.isArray(node))) {
    const list: Node[] = [...(node ?? [])];
    list[step] = place(list[step], rest, value, name);
    return list;
  }
  if (typeof step === 'string' && (node == null || node instanceof Map || isJsonObject(node))) {
    const map = node instanceof Map ? node : new Map<string, Node>(Object.entries(node ?? {}));
    return map.set(step, place(map.get(step), rest, value, name));
  }
  throw invalidKey(
    `The input "${name}" goes into a value that an earlier input made no ${typeof step === 'number' ? 'list' : 'map'}.`,
    'Remove one of the two.',
  );
}

function toJson(node: Node = null): Json {
  if (node instanceof Map) return mapOf([...node].map(([key, item]) => [key, toJson(item)]));
  return Array.isArray(node) ? Array.from(node, (item: Node | undefined) => toJson(item)) : node;
}

function leavesOf(value: Json): Json[] {
  return isCollection(value) ? Object.values(value).flatMap(leavesOf) : [value];
}

function invalidKey(message: string, hint: string): Refusal {
  return new Refusal('invalid', { code: 'invalid_value_path', message, hint, path: 'inputs' });
}
