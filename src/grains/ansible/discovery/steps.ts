import { toJson } from '../../../blueprint/yaml/tree.ts';
import { asText } from '../../../json-text.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../json.ts';
import { parseDocument, startsAsList } from './document.ts';

type Action =
  | { type: 'play'; hosts: string[]; vars: JsonObject }
  | { type: 'playbook' | 'tasks'; file: string }
  | { type: 'role'; name: string; file: string }
  | { type: 'export' | 'assign'; names: string[] }
  | { type: 'switch_user' | 'end' };

/** The little of a file that discovery cares about. `certain`: a successful run of the file always takes the step. */
export type Step = Action & { certain: boolean };

const PLAYBOOK_HINT = /(hosts|import_playbook)["']? *:/;
const TASK_SECTIONS = ['pre_tasks', 'tasks', 'post_tasks'];
const WORK_SECTIONS = [...TASK_SECTIONS, 'roles', 'handlers'];
const CONDITION = /^(when|loop|with_\w+|ignore_errors|ignore_unreachable|failed_when|rescue)$/;
const KNOWN_PREFIX = /^(ansible\.(builtin|legacy)|torque\.collections)\./;

/** Undefined for any other file. */
export function readPlaybook(text: string): Step[] | undefined {
  if (!startsAsList(text) || !PLAYBOOK_HINT.test(text)) return undefined;
  const data = parse(text);
  return isPlaybook(data) ? data.flatMap(stepsOfPlay) : undefined;
}

/** For what a playbook leads to: another playbook, a task file, or a role's `meta/main.yml`. */
export function readSteps(text: string): Step[] {
  const data = parse(text);
  if (isPlaybook(data)) return data.flatMap(stepsOfPlay);
  return isJsonObject(data) ? stepsOfRoles(data.dependencies) : stepsOfTasks(data);
}

function parse(text: string): Json | undefined {
  const document = parseDocument(text);
  return document && toJson(document.tree, [], true);
}

function isPlaybook(data: Json | undefined): data is JsonObject[] {
  if (!Array.isArray(data) || !data.every(isJsonObject)) return false;
  const imports = (play: JsonObject): boolean => importOf(play) !== undefined;
  return (
    data.every((play) => 'hosts' in play || imports(play)) &&
    data.some((play) => WORK_SECTIONS.some((section) => section in play) || imports(play))
  );
}

function importOf(play: JsonObject): Json | undefined {
  return Object.entries(play).find(([key]) => key.replace(KNOWN_PREFIX, '') === 'import_playbook')?.[1];
}

function stepsOfPlay(play: JsonObject): Step[] {
  const file = importOf(play);
  if (file !== undefined) return under(play, [{ type: 'playbook', file: asText(file), certain: true }]);
  const hosts = [play.hosts ?? []].flat().map(asText);
  const steps = under(play, [
    { type: 'play', hosts, vars: mapOf(play.vars), certain: true },
    ...stepsOfRoles(play.roles),
    ...TASK_SECTIONS.flatMap((section) => stepsOfTasks(play[section])),
    ...uncertain(stepsOfTasks(play.handlers)),
  ]);
  // A pattern may match no host, and the play is then skipped.
  return hosts.every((pattern) => /^[\w.-]+$/.test(pattern)) ? steps : uncertain(steps);
}

function stepsOfRoles(roles: Json | undefined): Step[] {
  return listOf(roles).flatMap((entry) => {
    const role = isJsonObject(entry) ? entry : { role: entry };
    const name = asText(role.role ?? role.name ?? '');
    return under(role, [{ type: 'role', name, file: 'main', certain: true }]);
  });
}

function stepsOfTasks(tasks: Json | undefined): Step[] {
  return listOf(tasks)
    .filter(isJsonObject)
    .flatMap((task) => {
      // An include's `apply` gives the included tasks keywords of their own.
      const certain = !Object.values(task).some((value) => 'apply' in mapOf(value));
      return under(task, [
        ...actionsOf(task).map((action) => ({ ...action, certain })),
        ...['block', 'rescue', 'always'].flatMap((section) => stepsOfTasks(task[section])),
      ]);
    });
}

function actionsOf(task: JsonObject): Action[] {
  return Object.entries(task).flatMap(([key, value]) => {
    const isIndirect = key === 'action' || key === 'local_action';
    const module = isIndirect ? asText(mapOf(value).module ?? value) : key;
    return actionOf(module.replace(KNOWN_PREFIX, ''), value, { ...mapOf(task.args), ...mapOf(value) }) ?? [];
  });
}

function actionOf(module: string, value: Json, args: JsonObject): Action | undefined {
  const text = typeof value === 'string' ? value : '';
  const argument = (name: string): Json | undefined =>
    args[name] ?? new RegExp(`(?:^|\\s)${name}=(\\S+)`).exec(text)?.[1];
  switch (module) {
    case 'export_torque_outputs':
      return { type: 'export', names: Object.keys(mapOf(args.outputs)).filter(isOutputName) };
    case 'include':
    case 'include_tasks':
    case 'import_tasks':
      return { type: 'tasks', file: asText(argument('file') ?? text) };
    case 'include_role':
    case 'import_role':
      return {
        type: 'role',
        name: asText(argument('name') ?? ''),
        file: asText(argument('tasks_from') ?? 'main'),
      };
    case 'set_fact':
      return { type: 'assign', names: [...Object.keys(args), ...(text.match(/\b\w+(?==)/g) ?? [])] };
    case 'register':
      return { type: 'assign', names: [text] };
    case 'meta':
      return text.startsWith('end_') ? { type: 'end' } : undefined;
    default:
      return undefined;
  }
}

/** Applies the keywords of a play, a role, a block or a task to the steps within it. */
function under(owner: JsonObject, steps: Step[]): Step[] {
  const mayNotRun =
    Object.keys(owner).some((key) => CONDITION.test(key)) || /\bnever\b/.test(asText(owner.tags ?? ''));
  const switchesUser = Boolean(owner.become) || 'remote_user' in owner;
  const all: Step[] = switchesUser ? [...steps, { type: 'switch_user', certain: true }] : steps;
  return mayNotRun ? uncertain(all) : all;
}

function uncertain(steps: Step[]): Step[] {
  return steps.map((step) => ({ ...step, certain: false }));
}

/** Leaves out a name that Jinja computes. */
function isOutputName(name: string): boolean {
  return /^\w([\w .-]{0,99}\w)?$/.test(name) && name !== '__proto__';
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function mapOf(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}
