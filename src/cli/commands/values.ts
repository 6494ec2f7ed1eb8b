import { readFile } from 'node:fs/promises';
import { decodeText } from '../../blueprint/decode.ts';
import { Findings } from '../../blueprint/reading/findings.ts';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { parseYaml } from '../../blueprint/yaml/parse.ts';
import { toJson } from '../../blueprint/yaml/tree.ts';
import { Refusal } from '../../problem.ts';
import type { Options } from './options.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'you may not read it',
};

/** The values in a file, and over them those of a repeated flag. */
export async function readValues(
  flag: string,
  pairs?: string[],
  file?: string,
): Promise<Record<string, unknown>> {
  const filed = (file === undefined ? undefined : await readYaml(file)) ?? {};
  if (typeof filed !== 'object' || Array.isArray(filed))
    throw mistake(
      `${String(file)} must hold names with their values.`,
      'Write a line such as "size: small".',
    );
  return { ...filed, ...Object.fromEntries(readPairs(flag, pairs)) };
}

export function readReferences({
  reference,
}: Pick<Options, 'reference'>): Record<string, string> | undefined {
  return reference && Object.fromEntries(readPairs('--reference', reference));
}

export function readPairs(flag: string, pairs: string[] = []): [string, string][] {
  return pairs.map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw mistake(`${flag} takes NAME=VALUE.`, `Write it as ${flag} size=small.`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}

export function readWholeNumber(name: string, text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw mistake(`${name} takes a whole number from 1, and not "${text}".`);
}

export async function readYaml(file: string): Promise<unknown> {
  const text = decodeText(await readGivenFile(file));
  const json = parseJsonText(text);
  if (json !== undefined) return json;
  const findings = new Findings(text);
  const tree = parseYaml(text, findings);
  const [error] = findings.summarise().errors;
  if (tree && !error) return toJson(tree);
  throw mistake(
    `${file} is not YAML or JSON, at line ${String(error?.line)}. ${error?.message ?? ''}`,
    error?.hint,
  );
}

export function readGivenFile(file: string): Promise<Buffer> {
  return readFile(file).catch((error: unknown) => {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Refusal('not_found', {
      code: 'file_unreadable',
      message: `Cannot read ${file}: ${CAUSES[code] ?? message}.`,
    });
  });
}

/** Refuses flags that would have no effect. `given` is by flag. */
export function refuseFlags(given: Record<string, unknown>, reason: string): void {
  const flag = Object.keys(given).find((each) => given[each] !== undefined);
  if (flag !== undefined) throw mistake(`${flag} ${reason}.`);
}

export function mistake(message: string, hint?: string): Refusal {
  return new Refusal('malformed', { code: 'invalid_argument', message, hint });
}
