import { join } from 'node:path';
import { z } from 'zod';
import { jsonSchema } from '../../blueprint/fields.ts';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { isCollection, type Json } from '../../json.ts';
import type { Outcome } from '../sdk/kind.ts';
import { resourcesIn, stateSchema } from './resources.ts';
import type { Session } from './session.ts';

/** Of `terraform show -json PLAN`. */
const planSchema = z.object({
  resource_changes: z
    .array(
      z.object({
        address: z.string(),
        previous_address: z.string().optional(),
        change: z.object({ actions: z.array(z.string()), importing: jsonSchema.optional() }),
      }),
    )
    .default([]),
  output_changes: z
    .record(
      z.string(),
      z.object({
        actions: z.array(z.string()),
        ...{ after: jsonSchema.optional(), after_unknown: jsonSchema.optional() },
        after_sensitive: jsonSchema.optional(),
      }),
    )
    .default({}),
  prior_state: stateSchema.optional(),
});

type ResourceChange = z.infer<typeof planSchema>['resource_changes'][number];

/** Plans without a lock, and keeps the plan's text out of the log: it shows what the resources were before. */
export async function dryRun(
  session: Session,
  verb: 'plan' | 'plan destroy',
  options: string[],
): Promise<Omit<Outcome, 'warnings'>> {
  const { run, planFile } = session;
  await session.change(verb, ['-lock=false', `-out=${planFile}`, ...options], join(run.scratch, 'plan.out'));
  const plan = planSchema.parse(parseJsonText(await session.capture('show', ['-json', planFile])));
  const sections = run.dryRun === 'preview' ? sectionsOf(await session.capture('show', [planFile])) : [];
  const changes = plan.resource_changes.flatMap((planned) => {
    const summary = summaryOf(planned);
    const headings = [`  # ${planned.address} `, `  # ${String(planned.previous_address)} has moved `];
    const diff = sections.findLast((section) => headings.some((heading) => section.startsWith(heading)));
    return summary === undefined ? [] : [{ target: planned.address, summary, diff }];
  });
  run.say(`Resources that would change: ${String(changes.length)}.`);

  const outputs = Object.entries(plan.output_changes).filter(([, { actions }]) => actions[0] !== 'delete');
  const namesWith = (mark: 'after_unknown' | 'after_sensitive'): string[] =>
    outputs.filter(([, output]) => holdsTrue(output[mark])).map(([name]) => name);
  return {
    changes,
    outputs: Object.fromEntries(outputs.map(([name, { after = null }]) => [name, after])),
    unknownOutputs: namesWith('after_unknown'),
    sensitiveOutputs: namesWith('after_sensitive'),
    resources: plan.prior_state && resourcesIn(plan.prior_state),
  };
}

/** Undefined for a resource that stays as it is. */
function summaryOf({
  change: { actions, importing },
  previous_address: before,
}: ResourceChange): string | undefined {
  if (actions.length > 1) return 'replace';
  if (actions[0] !== 'no-op' && actions[0] !== 'read') return actions[0];
  if (importing) return 'import';
  return before === undefined ? undefined : `move from ${before}`;
}

/** Each resource's part of a plan's text, from its heading to its closing brace. */
function sectionsOf(text: string): string[] {
  return text.match(/^ {2}# .*?^ {4}\}$/gms) ?? [];
}

/** Terraform marks the parts of a value in a tree of the same shape. */
function holdsTrue(marks: Json | undefined): boolean {
  return isCollection(marks) ? Object.values(marks).some(holdsTrue) : marks === true;
}
