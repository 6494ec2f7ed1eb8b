import { scriptOutputName } from '../../blueprint/script-outputs.ts';
import type { JsonObject } from '../../json.ts';
import type { EnvChanges } from './commands.ts';
import type { Outcome } from './kind.ts';
import type { Run } from './run.ts';
import type { Script } from './script-spec.ts';
import { runScript } from './scripts.ts';

type HookOutcome = Pick<Outcome, 'outputs' | 'error' | 'exitCode' | 'unknownOutputs' | 'note'>;

/** Runs the scripts that follow a deploy, up to the first that fails. A dry run only says that it left them out. */
export async function runHook(
  hook: string,
  scripts: Script[],
  given: EnvChanges,
  run: Run,
): Promise<HookOutcome> {
  if (run.dryRun && scripts.length > 0) {
    const names = scripts.flatMap(({ outputs = [] }) => outputs.map((name) => scriptOutputName(hook, name)));
    return {
      outputs: Object.fromEntries(names.map((name) => [name, null])),
      unknownOutputs: names,
      ...(run.dryRun === 'preview' && { note: `Its ${hook} script has no dry run, so it was not run.` }),
    };
  }
  let env = given;
  let outputs: JsonObject = {};
  for (const script of scripts) {
    const result = await runScript(script, env, run);
    outputs = { ...outputs, ...asGrainOutputs(hook, result.outputs) };
    if (result.failure) return { ...result.failure, outputs };
    env = result.env;
  }
  return { outputs };
}

export function asGrainOutputs(hook: string, variables: Record<string, string>): JsonObject {
  return Object.fromEntries(
    Object.entries(variables).map(([name, text]) => [scriptOutputName(hook, name), text]),
  );
}
