import { isSupplied, jsonOf, type RenderedEntry, stringOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { writeScript } from '../sdk/bash/script.ts';
import { envVarsOf } from '../sdk/env-vars.ts';
import type { GrainKind, Phase, Prepared } from '../sdk/kind.ts';
import { execute } from './execute.ts';
import type { ShellJob } from './job.ts';
import { review } from './review.ts';
import {
  commandsOf,
  commandsOfActions,
  type CommandSpec,
  type ShellSpec,
  sourcesFor,
  specSchema,
} from './spec.ts';

export const shell: GrainKind<ShellSpec, ShellJob> = {
  schema: specSchema,
  yaml11Keys: [],
  laterPaths: [['activities', 'destroy'], ['actions']],
  commandNames: (spec) => commandsOf(spec, 'deploy').flatMap(({ name }) => name ?? []),
  review,
  sources: (spec, phase) => sourcesFor(spec, commandsOf(spec, phase)),
  prepare,
  execute,
  tools: [[{ program: 'bash', askVersion: (file, ask) => ask(file, ['--version']) }]],
  setsPath: ({ env }) => 'PATH' in env,
  listCommands: (spec, phase, render) => commandsOf(spec, phase).map(({ command }) => render.text(command)),
  actions: {
    sources: (spec, name) => sourcesFor(spec, commandsOfActions(spec, name)),
    prepare: (spec, { name, parameters }, render) =>
      prepareCommands(spec, commandsOfActions(spec, name), parameters, render),
  },
  readsOnlyItsSources: true,
};

export function prepare(spec: ShellSpec, phase: Phase, render: Renderer): Prepared<ShellJob> | undefined {
  const commands = commandsOf(spec, phase);
  if (commands.length === 0 && phase === 'destroy') return undefined;
  return prepareCommands(spec, commands, [], render);
}

/** An action's parameters are both inputs and environment variables. */
function prepareCommands(
  spec: ShellSpec,
  commands: CommandSpec[],
  parameters: RenderedEntry[],
  render: Renderer,
): Prepared<ShellJob> {
  const inputs = [...render.inputs(spec.inputs), ...parameters];
  const envVars = [...render.entries(spec['env-vars']), ...parameters];
  // A placeholder for an output is no number, but the output may be.
  const known = render.entries(spec['env-vars'].filter(({ name, value }) => render.knows([name, value])));
  const suppliedEnv = new Map(
    [...known, ...parameters]
      .filter(({ value }) => isSupplied(value))
      .map(({ name, value }) => [name, stringOf(value)]),
  );
  const job: ShellJob = {
    files: sourcesFor(spec, commands).map((source) => render.source(source)),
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
