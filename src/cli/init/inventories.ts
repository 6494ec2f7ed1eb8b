import { posix } from 'node:path';
import type { CommitFiles } from '../../grains/sdk/discovery.ts';

export const PRODUCTION = /(^|[^a-z])(prod|production|prd|live)([^a-z]|$)/i;
const OTHER_STAGE = /(^|[^a-z])(stag(e|ing)|stg|preprod|dev(elopment)?|test(ing)?|qa|uat|sandbox)([^a-z]|$)/i;
const USUAL_PLACE = /(^|\/)((inventor(y|ies)|environments|envs)\/|(hosts|inventory)([._-][^/]+)?$)/;
const NOT_IN_USE = /[._-](example|sample|dist|template|j2|bak|orig)(\.\w+)?$/;
/** A group's header or a host in INI, a YAML inventory or plugin, or a script. */
const INVENTORY_TEXT =
  /^\[[\w:-]+\]\s*$|^\s+(hosts|children):|^plugin:|^#!.*\n[^]*--list|^\w[\w.-]*([ \t]+\w+=\S+)*[ \t]*$/m;

/** The inventories among these files, as `-i` takes them. */
export async function findInventories(paths: string[], files: CommitFiles): Promise<string[]> {
  const configured: string[] = [];
  for await (const { path, text } of files.read(
    paths.filter((each) => posix.basename(each) === 'ansible.cfg'),
  )) {
    const names = /^inventory\s*[=:]\s*([^;#\n]+)/m.exec(text)?.[1]?.split(',') ?? [];
    configured.push(...names.map((name) => posix.join(posix.dirname(path), name.trim()).replace(/\/$/, '')));
  }
  const isLikely = (path: string): boolean =>
    configured.includes(path) ||
    configured.includes(posix.dirname(path)) ||
    USUAL_PLACE.test(path) ||
    (namesStage(path) && /^(\.(ini|ya?ml))?$/.test(posix.extname(path)));

  const found: string[] = [];
  for await (const { path, text } of files.read(
    paths.filter((each) => isLikely(each) && !NOT_IN_USE.test(each)),
  ))
    if (INVENTORY_TEXT.test(text) && !text.startsWith('$ANSIBLE_VAULT')) found.push(path);

  // The files of one stage's folder are one inventory. A folder with a file for each stage is not.
  const joined = found.map((path) => {
    const folder = posix.dirname(path);
    const together = found.filter((other) => posix.dirname(other) === folder);
    const isOne = (configured.includes(folder) || namesStage(folder)) && !together.some(namesStage);
    return isOne && together.length > 1 ? folder : path;
  });
  return [...new Set(joined)].sort();
}

function namesStage(path: string): boolean {
  return [PRODUCTION, OTHER_STAGE].some((words) => words.test(posix.basename(path)));
}
