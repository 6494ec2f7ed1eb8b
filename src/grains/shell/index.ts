import type { GrainKind } from '../kind.ts';
import { execute } from './execute.ts';
import type { ShellJob } from './job.ts';
import { prepare } from './prepare.ts';
import { review } from './review.ts';
import { commandsOf, sourcesOf, specSchema, type ShellSpec } from './spec.ts';

export const shell: GrainKind<ShellSpec, ShellJob> = {
  schema: specSchema,
  yaml11Keys: [],
  destroyPaths: [['activities', 'destroy']],
  commandNames: (spec) => commandsOf(spec, 'deploy').flatMap(({ name }) => name ?? []),
  review,
  sources: sourcesOf,
  prepare,
  execute,
  tools: [{ program: 'bash', askVersion: (file, ask) => ask(file, ['--version']) }],
  setsPath: ({ env }) => 'PATH' in env,
};
