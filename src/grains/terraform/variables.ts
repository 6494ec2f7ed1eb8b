import { join } from 'node:path';
import { findJsonFault, parseJsonText } from '../../blueprint/text-checks.ts';
import { stringifyJson } from '../../json-text.ts';
import { ExactNumber, isCollection, type Json } from '../../json.ts';
import { TAGS_VARIABLE } from '../sdk/run.ts';
import { findSourceFile } from '../sdk/source-file.ts';
import { readText, replaceFile } from './files.ts';
import type { TerraformJob } from './job.ts';
import type { Module } from './module.ts';
import type { Session } from './session.ts';

const COLLECTION_TYPE = /^\W*(map|object|list|set|tuple|any)\b/;

/**
 * Writes the variable files, and gives the options that name them. Inputs come last and so win. A backend that
 * runs Terraform elsewhere takes no such options, so there the files go in the module, named to load in this order.
 */
export async function writeVariables(
  job: TerraformJob,
  module: Module,
  { run, folder }: Session,
): Promise<string[]> {
  const isRemote = (job.backend?.type ?? module.storage) === 'remote';
  const files: string[] = [];
  async function write(ending: string, text: string): Promise<void> {
    const name = `zz_grainyard_${String(files.length).padStart(4, '0')}.auto.tfvars${ending}`;
    const file = join(isRemote ? folder : run.scratch, name);
    await replaceFile(file, text);
    files.push(file);
  }

  if (module.variables.some(({ name }) => name === TAGS_VARIABLE))
    await write('.json', stringifyJson({ [TAGS_VARIABLE]: Object.fromEntries(run.tags) }, 2));
  for (const source of job.varFiles) {
    const { file } = await findSourceFile(await run.checkout(source), 'tfvars');
    if (isRemote) await write(file.endsWith('.json') ? '.json' : '', (await readText(file)) ?? '');
    else files.push(file);
  }
  const types = new Map(module.variables.map(({ name, type }) => [name, type]));
  const values: [string, Json][] = [];
  for (const [name, given] of Object.entries(job.inputs)) {
    const value = valueFor(types.get(name), given, job.quoted?.includes(name) ?? false);
    if (typeof value === 'string' && isHcl(types.get(name), value))
      await write('', `${name} = ${value.trim()}\n`);
    else values.push([name, value]);
  }
  // Terraform evaluates nothing in JSON. Indented, so that a diagnostic that quotes one value's line shows no other.
  if (values.length > 0) await write('.json', stringifyJson(Object.fromEntries(values), 2));
  return isRemote ? [] : files.map((file) => `-var-file=${file}`);
}

function valueFor(type: string | undefined, value: Json, isQuoted: boolean): Json {
  if (typeof value !== 'string') {
    if (type !== 'string') return value;
    return isCollection(value) || value instanceof ExactNumber ? stringifyJson(value) : value;
  }
  const parsed = type === 'string' && !isQuoted ? undefined : parseJsonText(value);
  // `1.10` may be a version. Terraform turns text into a number wherever it needs one.
  return parsed === undefined || findJsonFault(parsed) !== undefined || parsed instanceof ExactNumber
    ? value
    : parsed;
}

/** Whether the text is one list or map in Terraform's own syntax, as `-var` takes it, and can set no other variable. */
function isHcl(type: string | undefined, text: string): boolean {
  const bare = text
    .trim()
    .replace(/"(?:[^"\\$%\n]|\\.|[$%](?!\{))*"/g, '0')
    .replace(/(?:#|\/\/)[^\n"]*\n/g, '\n');
  if (!COLLECTION_TYPE.test(type ?? '') || !/^[[{][\w\s[\]{}=:,.+-]*$/.test(bare)) return false;
  let depth = 0;
  for (const { 0: bracket, index } of bare.matchAll(/[[\]{}]/g)) {
    depth += '[{'.includes(bracket) ? 1 : -1;
    if (depth === 0) return index === bare.length - 1;
  }
  return false;
}
