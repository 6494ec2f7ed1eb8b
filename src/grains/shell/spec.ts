import { z } from 'zod';
import { addProblem, entriesSchema, type SourceSpec, textSchema } from '../../blueprint/fields.ts';
import { checkPath } from '../../blueprint/repository-path.ts';
import type { Phase } from '../sdk/kind.ts';

const fileSchema = z
  .strictObject({
    source: textSchema.optional(),
    path: textSchema,
    branch: textSchema.optional(),
    tag: textSchema.optional(),
    commit: textSchema.optional(),
  })
  .superRefine(({ path }, context) => {
    const problem = checkPath(path.replace(/\{[{%].*/s, 'x'), path);
    if (problem) addProblem(context, problem, ['path']);
  });

const namedSchema = z.strictObject({
  name: textSchema.optional(),
  command: textSchema,
  outputs: z.array(textSchema).optional(),
});

const activitySchema = z.strictObject({
  commands: z
    .array(
      z.union([z.string(), z.number(), z.boolean(), z.null(), namedSchema], {
        error: 'expected a command as text, or a map with "command"',
      }),
    )
    .optional(),
});

export const specSchema = z.strictObject({
  activities: z.strictObject({ deploy: activitySchema.optional(), destroy: activitySchema.optional() }),
  actions: z.record(z.string(), activitySchema.required()).optional(),
  files: z.array(fileSchema).optional(),
  inputs: entriesSchema,
  'env-vars': entriesSchema,
});

export type ShellSpec = z.infer<typeof specSchema>;

export interface CommandSpec extends z.infer<typeof namedSchema> {
  /** Of the command's text, within `spec`. */
  path: (string | number)[];
}

export function commandsOf(spec: ShellSpec, phase: Phase): CommandSpec[] {
  return listCommands(spec.activities[phase], ['activities', phase]);
}

/** Of the named action, or of all. */
export function commandsOfActions({ actions = {} }: ShellSpec, only?: string): CommandSpec[] {
  return Object.entries(actions).flatMap(([name, action]) =>
    name === (only ?? name) ? listCommands(action, ['actions', name]) : [],
  );
}

function listCommands(activity: z.infer<typeof activitySchema> | undefined, place: string[]): CommandSpec[] {
  return (activity?.commands ?? []).flatMap((item, index) => {
    const path = [...place, 'commands', index];
    if (item === null) return [];
    return typeof item === 'object'
      ? { ...item, path: [...path, 'command'] }
      : { command: String(item), path };
  });
}

/** The grain's `files`, which only commands need. */
export function sourcesFor(spec: ShellSpec, commands: CommandSpec[]): SourceSpec[] {
  if (commands.length === 0) return [];
  return (spec.files ?? []).map(({ source, commit, ...rest }) => ({
    ...(source !== undefined && { store: source }),
    // In Torque a commit wins over a branch.
    ...(commit ? { path: rest.path, commit } : rest),
  }));
}
