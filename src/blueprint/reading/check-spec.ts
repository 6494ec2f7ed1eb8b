import { z } from 'zod';
import { stringifyJson } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import type { KindSyntax, Remark } from '../kind-syntax.ts';
import type { WorkflowDefinition } from '../workflow.ts';
import { childPath, isNull, toJson, type MapNode, type Tree } from '../yaml/tree.ts';
import type { Finding, Findings } from './findings.ts';
import { respelt, unknownKey, unsupportedKey } from './section.ts';

type Issue = z.core.$ZodIssue;
type Syntax = Pick<KindSyntax, 'schema' | 'yaml11Keys' | 'review'>;

/** A kind that does not know one of these would deploy something other than what the author asked for. */
export const WEIGHTY_KEYS = [
  'actions',
  'backend',
  'built-in',
  'environment-hosts',
  'mode',
  'auto-approve',
  'auto-retry',
  'binary',
  'scripts',
  'provider-overrides',
  'target-resource',
];

/**
 * Checks a spec against its kind's schema. Only the schema can tell a section from an author's data, so its issues
 * say which unknown keys and null sections to remove from `spec`; the check is repeated until none is left.
 */
export function checkSpec(
  spec: MapNode,
  kind: Syntax,
  sharedKeys: string[],
  findings: Findings,
  workflow?: WorkflowDefinition,
): JsonObject | undefined {
  // The best guess for a part that the kind checks by itself, such as a step that repeats the spec's keys.
  const topKeys = kind.schema instanceof z.ZodObject ? Object.keys(kind.schema.shape) : [];
  for (;;) {
    const { data, issues, keysBeside } = parse(spec, kind);
    let hasDropped = false;
    for (const issue of issues) {
      if (issue.code === 'unrecognized_keys') {
        const known = {
          own: keysBeside.get(issue.keys) ?? topKeys,
          shared: issue.path.length === 0 ? sharedKeys : [],
        };
        for (const key of issue.keys)
          hasDropped = dropUnknown(find(spec, issue.path), key, known, findings) || hasDropped;
      } else {
        hasDropped = dropNull(spec, issue.path) || hasDropped;
      }
    }
    if (hasDropped) continue;
    for (const issue of issues) report(spec, issue, findings);
    for (const remark of (data && kind.review?.(data, workflow)) ?? []) reportRemark(spec, remark, findings);
    return data;
  }
}

function parse(
  spec: MapNode,
  kind: Syntax,
): { data?: JsonObject; issues: Issue[]; keysBeside: Map<string[], string[]> } {
  // A finished issue has lost its schema. The error map sees both.
  const keysBeside = new Map<string[], string[]>();
  const result = kind.schema.safeParse(toJson(spec, kind.yaml11Keys), {
    error: (issue) => {
      if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
        keysBeside.set(issue.keys, Object.keys(issue.inst.shape));
      }
      return undefined;
    },
  });
  return {
    data: result.data as JsonObject | undefined,
    issues: result.error?.issues.flatMap(unfoldUnion) ?? [],
    keysBeside,
  };
}

/** The option that the author meant is the one of the right type. */
function unfoldUnion(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const meant = issue.errors.find(
    (option) => !option.some(({ code, path }) => code === 'invalid_type' && path.length === 0),
  );
  return (
    meant?.flatMap((inner) => unfoldUnion({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue]
  );
}

function dropUnknown(
  map: Tree | undefined,
  key: string,
  known: Record<'own' | 'shared', string[]>,
  findings: Findings,
): boolean {
  const member = map?.type === 'map' ? map.members.get(key) : undefined;
  if (map?.type !== 'map' || !member) return false;
  map.members.delete(key);
  // Ansible's own habit is the underscore, and to ignore `on_destroy` would skip a teardown.
  const dashed = key.replaceAll('_', '-');
  if (dashed !== key && known.own.includes(dashed)) {
    if (map.members.has(dashed)) findings.error(member.key, respelt(key, dashed));
    else map.members.set(dashed, member);
  } else if (isWeighty(dashed, member.value)) {
    findings.error(member.key, unsupportedKey(key));
  } else {
    findings.warn(member.key, unknownKey(member.key.text, [...known.own, ...known.shared]));
  }
  return true;
}

function isWeighty(key: string, value: Tree): boolean {
  const isHarmless = isNull(value) || (key === 'auto-approve' && toJson(value) === true);
  return WEIGHTY_KEYS.includes(key) && !isHarmless;
}

function dropNull(spec: MapNode, path: PropertyKey[]): boolean {
  const node = find(spec, path);
  const parent = find(spec, path.slice(0, -1));
  return (
    node !== undefined && isNull(node) && parent?.type === 'map' && parent.members.delete(String(path.at(-1)))
  );
}

function report(spec: MapNode, issue: Issue, findings: Findings): void {
  const node = find(spec, issue.path);
  const place = locate(spec, issue.path);
  const params = (issue.code === 'custom' ? issue.params : undefined) as Partial<Finding> | undefined;
  if (params?.code !== undefined) {
    findings.error(place, { code: params.code, message: issue.message, hint: params.hint });
  } else if (node) {
    findings.error(place, { code: 'invalid_value', message: `"${place.path}" ${explain(issue, node)}.` });
  } else {
    findings.error(place, { code: 'missing_key', message: `"${place.path}" is required.` });
  }
}

function reportRemark(spec: MapNode, { severity, problem, path, excerpt }: Remark, findings: Findings): void {
  const node = find(spec, path);
  const place = node?.type === 'scalar' ? findings.within(node, excerpt) : locate(spec, path);
  if (severity === 'error') findings.error(place, problem);
  else findings.warn(place, problem);
}

function explain(issue: Issue, node: Tree): string {
  if (issue.code !== 'invalid_type') return `is not valid: ${issue.message.replace(/\.$/, '')}`;
  const words: Record<string, string> = { object: 'a map', record: 'a map', array: 'a list', string: 'text' };
  const found = node.type === 'scalar' ? stringifyJson(node.value) : `a ${node.type}`;
  return `must be ${words[issue.expected] ?? `a ${issue.expected}`}, not ${found}`;
}

/** The deepest key or item of the path that the file has. */
function locate(spec: MapNode, steps: PropertyKey[]): { offset: number; path: string } {
  let { offset, path } = spec;
  let node: Tree | undefined = spec;
  for (const step of steps) {
    const key = node?.type === 'map' ? node.members.get(String(step))?.key : undefined;
    // A schema may have wrapped a lone map in a list.
    if (node?.type === 'map' && typeof step === 'number') continue;
    node = node && descend(node, step);
    offset = (key ?? node)?.offset ?? offset;
    path = childPath(path, typeof step === 'number' ? step : String(step));
  }
  return { offset, path };
}

function find(spec: MapNode, path: PropertyKey[]): Tree | undefined {
  return path.reduce<Tree | undefined>((node, step) => node && descend(node, step), spec);
}

function descend(node: Tree, step: PropertyKey): Tree | undefined {
  if (node.type === 'map') return typeof step === 'number' ? node : node.members.get(String(step))?.value;
  return node.type === 'list' && typeof step === 'number' ? node.items[step] : undefined;
}
