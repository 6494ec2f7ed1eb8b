import { isSupplied, jsonOf, stringOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { envVarsOf } from '../sdk/env-vars.ts';
import type { GrainKind, Phase, Prepared } from '../sdk/kind.ts';
import { execute } from './execute.ts';
import type { ShellJob } from './job.ts';
import { review } from './review.ts';
import { writeScript } from './script.ts';
import { commandsOf, type ShellSpec, sourcesOf, specSchema } from './spec.ts';

export const shell: GrainKind<ShellSpec, ShellJob> = {
  schema: specSchema,
  yaml11Keys: [],
  destroyPaths: [['activities', 'destroy']],
  commandNames: (spec) => commandsOf(spec, 'deploy').flatMap(({ name }) => name ?? []),
  review,
  sources: sourcesOf,
  prepare,
  execute,
  tools: [[{ program: 'bash', askVersion: (file, ask) => ask(file, ['--version']) }]],
  setsPath: ({ env }) => 'PATH' in env,
};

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
