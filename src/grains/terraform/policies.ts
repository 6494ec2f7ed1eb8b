import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { secretTexts } from '../../blueprint/secret-texts.ts';
import { isCollection, isJsonObject, type Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { PolicyVerdict } from '../../protocol/api.ts';
import { type ManualAnswer, MAX_POLICY_INPUT_BYTES } from '../../protocol/messages.ts';
import { readEnd, unwritten } from '../sdk/files.ts';
import { markedIn } from './resources.ts';
import type { Session } from './session.ts';

const TOO_LARGE: Problem = {
  code: 'plan_too_large',
  message:
    "The plan's JSON is over the limit of 32 MiB, so the policies cannot check it and nothing was applied.",
  hint: 'Split the module into several grains.',
};

/** The keys under which a plan's JSON has values, each with the key that marks their sensitive parts. */
const MARKS = {
  before: 'before_sensitive',
  after: 'after_sensitive',
  values: 'sensitive_values',
  value: 'sensitive',
};

/**
 * What the space's policies make of the session's plan file. Nothing but its apply may follow, since a
 * script can replace that file.
 */
export async function checkPlan(session: Session): Promise<PolicyVerdict> {
  const { checkPolicies, scratch } = session.run;
  if (!checkPolicies) return { manual: [] };
  const stdout = join(scratch, 'checked-plan.json');
  await rm(stdout, { force: true });
  const env = { TF_CLI_ARGS: null, TF_CLI_ARGS_show: null };
  const plan = await session
    .command('show', ['-json', session.planFile], { stdout, env })
    .then(() => readEnd(stdout, MAX_POLICY_INPUT_BYTES))
    .finally(() => rm(stdout, { force: true }));
  if (!plan?.text) throw unwritten('the plan');
  return plan.whole ? checkPolicies(plan.text) : { refusal: TOO_LARGE, manual: [] };
}

export function describeManual({ policy, reason }: ManualAnswer): string {
  return `The policy "${policy}" asks for an approval of the plan${reason === undefined ? '.' : `: ${reason}`}`;
}

/** The JSON has sensitive values in the clear. */
export function secretsInPlan(plan: Json): string[] {
  const declared = Object.entries(objectAt(plan, 'configuration', 'root_module', 'variables'));
  const variables = declared
    .filter(([, variable]) => objectAt(variable).sensitive === true)
    .map(([name]) => objectAt(plan, 'variables', name).value ?? null);
  return [...variables, ...findMarked(plan)].flatMap((value) => secretTexts(value));
}

function findMarked(part: Json | undefined): Json[] {
  if (!isCollection(part)) return [];
  const object = objectAt(part);
  return [
    ...Object.entries(MARKS).flatMap(([key, marks]) => markedIn(object[key], object[marks])),
    ...Object.values(part).flatMap(findMarked),
  ];
}

function objectAt(value: Json | undefined, ...[key, ...rest]: string[]): Partial<Record<string, Json>> {
  if (!isJsonObject(value)) return {};
  return key === undefined ? value : objectAt(value[key], ...rest);
}
