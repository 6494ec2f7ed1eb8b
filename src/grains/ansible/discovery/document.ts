import { Findings } from '../../../blueprint/reading/findings.ts';
import { parseYaml } from '../../../blueprint/yaml/parse.ts';
import type { Tree } from '../../../blueprint/yaml/tree.ts';
import type { Problem } from '../../../problem.ts';

/** Faults in a blueprint that Ansible accepts: a repeated key, and tags such as `!unsafe`. */
const TOLERATED = ['duplicate_key', 'unsupported_feature'];

/** Parses within a blueprint's limits. `quirks` are the places where Ansible reads something else than the tree says. */
export function parseDocument(text: string): { tree: Tree; quirks: Problem[] } | undefined {
  const findings = new Findings(text);
  const tree = parseYaml(text, findings);
  const { errors } = findings.summarise();
  return tree && errors.every(({ code }) => TOLERATED.includes(code)) ? { tree, quirks: errors } : undefined;
}

/** Tells from the first line that counts, without parsing. */
export function startsAsList(text: string): boolean {
  const line = /^(?!---|%)[ \t]*([^\s#].?)/m.exec(text)?.[1] ?? '';
  return /^(-\s?$|\[)/.test(line);
}
