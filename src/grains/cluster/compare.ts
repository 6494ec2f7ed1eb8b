import { stringifyJson } from '../../json-text.ts';
import { isCollection, type Json } from '../../json.ts';
import type { Change } from '../../protocol/messages.ts';
import { isSecret, type KubernetesObject, titleOf } from './objects.ts';

/** The server and its controllers write these. */
const NOT_COMPARED = /^(status|metadata\.(managedFields|resourceVersion|generation|uid|creationTimestamp))$/;
/** `kubectl apply` keeps a copy of the whole object, data included, in this annotation. */
const SECRET_FIELD = /^(data|stringData)\b|last-applied-configuration/;

/** Undefined if nothing differs. The diff has a line for each field, and never shows a Secret's data. */
export function compare(before: KubernetesObject | undefined, after: KubernetesObject): Change | undefined {
  const [old, now] = [fieldsOf(before), fieldsOf(after)];
  const lines = [...new Set([...old.keys(), ...now.keys()])].flatMap((path) => {
    if (old.get(path) === now.get(path)) return [];
    const line = (mark: string, value?: string): string[] =>
      value === undefined
        ? []
        : [`${mark} ${path}: ${isSecret(after) && SECRET_FIELD.test(path) ? '(hidden)' : value}`];
    return [...line('-', old.get(path)), ...line('+', now.get(path))];
  });
  if (lines.length === 0) return undefined;
  return { target: titleOf(after), summary: before ? 'update' : 'create', diff: lines.join('\n') };
}

function fieldsOf(object: KubernetesObject | undefined): Map<string, string> {
  const fields = new Map<string, string>();
  function add(value: Json | undefined, path: string): void {
    if (value === undefined || NOT_COMPARED.test(path)) return;
    if (!isCollection(value) || Object.keys(value).length === 0) fields.set(path, stringifyJson(value));
    else if (Array.isArray(value))
      for (const [index, item] of value.entries()) add(item, `${path}[${String(index)}]`);
    else for (const [key, item] of Object.entries(value)) add(item, path === '' ? key : `${path}.${key}`);
  }
  add(object as Json | undefined, '');
  return fields;
}
