import { isSupplied, jsonOf, stringOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { envVarsOf } from '../env-vars.ts';
import type { Phase, Prepared } from '../kind.ts';
import type { ShellJob } from './job.ts';
import { writeScript } from './script.ts';
import { commandsOf, sourcesOf, type ShellSpec } from './spec.ts';

export function prepare(spec: ShellSpec, phase: Phase, render: Renderer): Prepared<ShellJob> | undefined {
  const commands = commandsOf(spec, phase);
  if (commands.length === 0 && phase === 'destroy') return undefined;
  const inputs = render.inputs(spec.inputs);
  const envVars = render.entries(spec['env-vars']);
  // A placeholder for an output is no number, but the output may be.
  const known = render.entries(spec['env-vars'].filter(({ name, value }) => render.knows([name, value])));
  const suppliedEnv = new Map(
    known.filter(({ value }) => isSupplied(value)).map(({ name, value }) => [name, stringOf(value)]),
  );
  const job: ShellJob = {
    files: sourcesOf(spec, phase).map((source) => render.source(source)),
    inputs: Object.fromEntries(inputs.map(({ name, value }) => [name, jsonOf(value)])),
    env: envVarsOf(envVars),
    commands: commands.map(({ name, command, outputs = [], path }) => ({
      ...(name !== undefined && { name }),
      outputs,
      ...writeScript(render.segments(command), suppliedEnv, path.join('.')),
    })),
  };
  return { job, inputs };
}
