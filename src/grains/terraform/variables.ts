import { join } from 'node:path';
import { findJsonFault, parseJsonText } from '../../blueprint/supplied-json.ts';
import type { Json } from '../../json.ts';
import { findSourceFile } from '../source-file.ts';
import type { Workspace } from '../workspace.ts';
import { replaceFile } from './files.ts';
import type { TerraformJob } from './job.ts';
import type { Module } from './module.ts';

/** The `-var-file` options. Inputs come last and so win. Terraform evaluates nothing in a JSON variable file. */
export async function writeVariables(
  job: TerraformJob,
  module: Module,
  workspace: Workspace,
): Promise<string[]> {
  const files: string[] = [];
  for (const source of job.varFiles) {
    files.push((await findSourceFile(await workspace.checkout(source), 'tfvars')).file);
  }
  const types = new Map(module.variables.map(({ name, type }) => [name, type]));
  const values = Object.entries(job.inputs).map(
    ([name, value]) => [name, valueFor(types.get(name), value)] as const,
  );
  if (values.length > 0) {
    const file = join(workspace.scratch, 'inputs.tfvars.json');
    // Indented, so that a diagnostic that quotes one value's line shows no other.
    await replaceFile(file, JSON.stringify(Object.fromEntries(values), null, 2));
    files.push(file);
  }
  return files.map((file) => `-var-file=${file}`);
}

function valueFor(type: string | undefined, value: Json): Json {
  if (type === 'string') return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
  if (typeof value !== 'string') return value;
  const parsed = parseJsonText(value);
  if (parsed === undefined || findJsonFault(parsed) !== undefined) return value;
  // `1.10` may be a version. Terraform turns text into a number wherever it needs one.
  return typeof parsed === 'number' && String(parsed) !== value.trim() ? value : parsed;
}
