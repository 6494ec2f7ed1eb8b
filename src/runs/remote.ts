import { secretTexts } from '../blueprint/secret-texts.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { unseal } from '../environments/model/sealed.ts';
import { rememberSecrets, withEnvironment } from '../environments/store/lock.ts';
import { type Json, textsIn } from '../json.ts';
import { createMasker, type Masker } from '../masking/masker.ts';
import { maskProblem } from '../masking/problems.ts';
import { SHORTEST_MASKED } from '../masking/secret-forms.ts';
import { maskTask } from '../masking/tasks.ts';
import type { Assignment, RunApi } from '../protocol/api.ts';
import { credentialTexts } from '../protocol/credentials.ts';
import {
  type GrainOutputs,
  output,
  type OutputValue,
  report,
  runResult,
  type RunResult,
  type TaskBatch,
} from '../protocol/messages.ts';
import { createRunApi, serve } from './run-api.ts';
import type { HeldRun } from './store/leases.ts';
import { appendLog, maskEndOfLog } from './store/log.ts';

// An agent that connects over HTTPS is trusted with its own runs only. So it is not given the environment's other
// secrets to mask, and the server masks those in what it sends.

/** Leaves an assignment only the secrets that it holds anyway, once the environment knows all of them. */
export async function withholdSecrets<Given extends Omit<Assignment, 'token' | 'waitedMs' | 'isConfirmed'>>(
  context: DatabaseContext,
  assignment: Given,
): Promise<Given> {
  const { spec, credentials, earlierSecrets, deployment, environmentId } = assignment;
  const earlier = new Set(earlierSecrets);
  const ofCredentials = credentials.flatMap(credentialTexts);
  const fresh = [...spec.secrets, ...ofCredentials].filter(
    (text) => text.length >= SHORTEST_MASKED && !earlier.has(text),
  );
  if (fresh.length > 0)
    await withEnvironment(context, environmentId, (locked) => rememberSecrets(locked, fresh));

  const given = textsIn([spec.job as Json, deployment ?? null, ...ofCredentials]);
  const isGiven = (secret: string): boolean =>
    secret.length < SHORTEST_MASKED ? given.includes(secret) : given.some((text) => text.includes(secret));
  const secrets = [...new Set([...spec.secrets, ...earlierSecrets, ...ofCredentials])].filter(isGiven);
  return { ...assignment, spec: { ...spec, secrets: spec.secrets.filter(isGiven) }, earlierSecrets: secrets };
}

export function createRemoteRunApi(context: DatabaseContext, token: string, run: HeldRun): RunApi {
  const { db, keyring } = context;
  const api = createRunApi(context, token, run);
  const secrets = (): string[] => (run.secrets === null ? [] : unseal(keyring, 'secrets', run.secrets));

  return {
    ...api,
    appendOutput: (given) =>
      serve(async () => {
        if (run.secrets === null || run.status !== 'running') return api.appendOutput(given);
        const chunk = await maskEndOfLog(db, run.id, output.parse(given), maskerOf(secrets()));
        await appendLog(db, run.id, chunk, chunk.unfinished);
      }),
    report: (given) =>
      serve(() => {
        const { tasks, ...news } = report.parse(given);
        return api.report({ ...news, tasks: tasks && maskTasks(maskerOf(secrets()), tasks) });
      }),
    finish: (given) =>
      serve(async () => {
        const result = runResult.parse(given);
        const { definition } = await db.prisma.revisionGrain.findFirstOrThrow({
          where: { environmentId: run.environmentId, revision: run.revision, key: run.grainKey },
          select: { definition: true },
        });
        const declared = unseal(keyring, 'definition', definition).definition.sensitiveOutputs;
        const outputs = Object.entries(result.outputs?.outputs ?? {}).filter(([name]) =>
          declared.includes(name),
        );
        const own = [...(result.secrets ?? []), ...outputs.flatMap(([, { data }]) => secretTexts(data))];
        const masker = maskerOf([...secrets(), ...own]);
        await api.finish({
          ...maskResult(masker, result, declared),
          ...(!mayGivePlan(run, result) && { plan: undefined }),
          secrets: own.filter((text) => text.length >= SHORTEST_MASKED),
          logEnd: result.logEnd && (await maskEndOfLog(db, run.id, result.logEnd, masker)),
        });
      }),
  };
}

function mayGivePlan({ phase }: HeldRun, { plan }: RunResult): boolean {
  return phase === 'plan' || (phase === 'deploy' && Boolean(plan?.manual?.length));
}

/** The agent has masked its own secrets already, also where they are part of a longer one that it does not know. */
function maskerOf(secrets: string[]): Masker {
  const partlyMasked = secrets.flatMap((whole) => {
    const parts = secrets.filter((part) => part !== whole && whole.includes(part));
    return [parts, ...parts.map((part) => [part])]
      .filter((known) => known.length > 0)
      .map((known) => createMasker(known))
      .flatMap((masker) => [masker.text(whole), masker.overwrite(Buffer.from(whole)).toString()]);
  });
  return createMasker([...secrets, ...partlyMasked]);
}

function maskResult(masker: Masker, result: RunResult, declared: string[]): RunResult {
  const { error, warnings, outputs, plan, changes, note, resources, tasksEnd } = result;
  const mask = (text: string): string => masker.text(text);
  const mark = (value: OutputValue, name = ''): OutputValue => ({
    ...value,
    sensitive: value.sensitive || declared.includes(name) || masker.finds(value.data),
  });
  const markAll = (values: GrainOutputs['outputs']): GrainOutputs['outputs'] =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, mark(value, name)]));
  const commands = Object.entries(outputs?.commands ?? {}).map(
    ([name, each]) =>
      [name, { outputs: markAll(each.outputs), output: each.output && mark(each.output) }] as const,
  );
  return {
    ...result,
    error: error && maskProblem(masker, error),
    warnings: warnings?.map((warning) => maskProblem(masker, warning)),
    outputs: outputs && {
      outputs: markAll(outputs.outputs),
      ...(outputs.commands && { commands: Object.fromEntries(commands) }),
    },
    plan: plan && { ...plan, summary: mask(plan.summary) },
    changes: changes?.map(({ target, summary, diff }) => ({
      target: mask(target),
      summary: mask(summary),
      diff: diff && mask(diff),
    })),
    note: note && mask(note),
    tasksEnd: tasksEnd && maskTasks(masker, tasksEnd),
    resources: resources?.map(({ name, type, attributes }) => ({
      ...{ type, name: mask(name) },
      attributes: attributes.map((each) => ({ name: mask(each.name), value: mask(each.value) })),
    })),
  };
}

function maskTasks(masker: Masker, { offset, items }: TaskBatch): TaskBatch {
  return { offset, items: items.map((task) => maskTask(masker, task)) };
}
