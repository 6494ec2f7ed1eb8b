import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { isJsonObject, type Json } from '../../../json.ts';
import type { AssetInput, CommitFiles } from '../../sdk/discovery.ts';
import { parseVariables, type Variable } from './variables.ts';

/** The variables of one folder's playbooks so far. */
interface Pool {
  byName: Map<string, { input: AssetInput; fingerprint: string; disputed: boolean }>;
  /** Characters that are left for defaults. */
  room: number;
  broken: string[];
}

export interface Variables {
  inputs: AssetInput[];
  /** The files that seem meant to hold variables, and cannot be parsed. */
  broken: string[];
}

const MAX_VARIABLES = 200;
const MAX_DEFAULT_CHARACTERS = 32_000;

/** As inputs, the variables of the first three would outrank what they must yield to. */
const OTHER_FOLDERS = /^(group_vars|host_vars|roles|blueprints|\..*)$/;
const OTHER_FILES =
  /^(\.|(requirements|galaxy|(docker-)?compose([.-].*)?)\.ya?ml$|(Makefile|Dockerfile|Procfile|README|LICENSE|NOTICE|CODEOWNERS|OWNERS)$)/;
/** Elsewhere, a file that is no YAML is more likely a template or a script than a mistake. */
const MEANT_AS_VARIABLES = /(^|\/)[^/]*(vars|variables|defaults)\/[^/]+$/;

/** Reads the variable files one folder below each playbook, and gives a look-up by playbook. */
export async function readVariables(
  playbooks: string[],
  files: CommitFiles,
): Promise<(playbook: string) => Variables> {
  const pools = new Map<string, Pool>(
    playbooks.map((path) => [
      posix.dirname(path),
      { byName: new Map(), room: MAX_DEFAULT_CHARACTERS, broken: [] },
    ]),
  );
  const poolOf = (path: string): Pool | undefined => pools.get(posix.dirname(posix.dirname(path)));
  const candidates = [...files.paths].filter((path) => poolOf(path) && mayHoldVariables(path));
  for await (const { path, text } of files.read(candidates)) {
    const pool = poolOf(path);
    if (!pool) continue;
    const variables = parseVariables(path, text);
    for (const variable of variables ?? []) add(variable, pool);
    if (!variables && MEANT_AS_VARIABLES.test(path)) pool.broken.push(path);
  }
  return (playbook) => {
    const pool = pools.get(posix.dirname(playbook));
    const agreed = [...(pool?.byName.values() ?? [])].filter(({ disputed }) => !disputed);
    return { inputs: agreed.map(({ input }) => input), broken: pool?.broken ?? [] };
  };
}

function mayHoldVariables(path: string): boolean {
  const { dir, base, ext } = posix.parse(path);
  const isInOtherFolder = dir === '' || OTHER_FOLDERS.test(posix.basename(dir));
  return ['', '.yml', '.yaml'].includes(ext) && !isInOtherFolder && !OTHER_FILES.test(base);
}

function add(variable: Variable, pool: Pool): void {
  const text = JSON.stringify(variable.value, sortKeys);
  const fingerprint = createHash('sha256').update(text).digest('base64');
  const earlier = pool.byName.get(variable.name);
  if (earlier) {
    earlier.disputed ||= earlier.fingerprint !== fingerprint;
    if (variable.secret) earlier.input = withoutDefault(variable);
  } else if (pool.byName.size < MAX_VARIABLES) {
    const { name, type, value, secret, faithful } = variable;
    const isShown = !secret && faithful && text.length <= pool.room;
    if (isShown) pool.room -= text.length;
    const input = isShown
      ? { name, type, sensitive: false, fallback: { default: value } }
      : withoutDefault(variable);
    pool.byName.set(name, { input, fingerprint, disputed: false });
  }
}

function withoutDefault({ name, file, type, secret }: Variable): AssetInput {
  return {
    name,
    type: type === 'list' || type === 'dict' ? type : 'string',
    description: `Left empty, it is not passed, and has its value from ${file} if the playbook loads that file.`,
    sensitive: secret,
    fallback: 'unset',
  };
}

function sortKeys(_key: string, value: Json): Json {
  return isJsonObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}
