import { join } from 'node:path';
import { z } from 'zod';
import { jsonSchema } from '../../blueprint/fields.ts';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { stringifyJson } from '../../json-text.ts';
import type { Configured } from './configure.ts';
import { replaceFile } from './files.ts';
import type { Session } from './session.ts';

/** Of `tofu show -json PLAN`. */
const planSchema = z.object({
  terraform_version: z.string(),
  variables: z.record(z.string(), z.object({ value: jsonSchema.optional() })).default({}),
});

/** The options that give variables to the apply of the session's plan file. */
export async function variablesForPlan(
  { module, variables }: Configured,
  session: Session,
): Promise<string[]> {
  // A plan does not hold these.
  const ephemeral = module.variables.filter((variable) => variable.ephemeral).map(({ name }) => name);
  const given = ephemeral.length > 0 ? variables : [];
  if (session.binary.program !== 'tofu' || variables.length === 0) return given;

  // Since 1.11, OpenTofu refuses a plan whose inputs outranked a terraform.tfvars or a TF_VAR_, unless they do so again.
  const shown = await session.capture('show', ['-json', session.planFile]);
  const plan = planSchema.safeParse(parseJsonText(shown)).data;
  if (!plan || plan.terraform_version.localeCompare('1.11', 'en', { numeric: true }) < 0) return given;
  const values = Object.entries(plan.variables)
    .filter(([name]) => !ephemeral.includes(name))
    .map(([name, { value = null }]) => [name, value] as const);
  const file = join(session.run.scratch, 'planned.tfvars.json');
  await replaceFile(file, stringifyJson(Object.fromEntries(values), 2));
  return [...given, `-var-file=${file}`];
}
