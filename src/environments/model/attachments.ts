import type { Json, JsonObject } from '../../json.ts';

/** What a launch or an edit asks of one attached workflow. What it leaves out stays as it is. */
export interface AttachmentChange {
  /** Null forgets a value. */
  inputs?: JsonObject;
  /** An empty text is a value, and does not stand for the default. */
  hasExactInputs?: boolean;
  references?: Record<string, string>;
  /** They take the place of the overridable crons. With none, the workflow's own apply again. */
  crons?: string[];
  /** False switches the overridable crons off. */
  isEnabled?: boolean;
}

export interface AttachmentRequest extends AttachmentChange {
  name: string;
  repository?: string;
  /** The request's field, for problems. */
  path: string;
  /** If no such workflow attaches, that is a warning and no refusal. */
  isOptional?: boolean;
}

/** `admin` is an account admin. */
export type Giver = 'member' | 'developer' | 'admin';

/** What an environment keeps for one workflow. This shape is stored data. */
export interface AttachmentSettings {
  /** A run is its enabler's, so each value remembers how far whoever gave it is trusted. */
  inputs: Record<string, { data: Json; sensitive: boolean; givenBy: Giver }>;
  references: Record<string, string>;
  crons: string[];
  isEnabled: boolean;
}

export const NO_SETTINGS: AttachmentSettings = { inputs: {}, references: {}, crons: [], isEnabled: true };

/** The stored values of the inputs that the workflow still declares. */
export function givenInputs({ inputs }: AttachmentSettings, declared: { name: string }[]): JsonObject {
  const kept = Object.entries(inputs).filter(([name]) => declared.some((input) => input.name === name));
  return Object.fromEntries(kept.map(([name, { data }]) => [name, data]));
}

/** The same for its `env_references`. */
export function givenReferences(
  { references }: AttachmentSettings,
  declared: { name: string }[] = [],
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(references).filter(([name]) => declared.some((each) => each.name === name)),
  );
}
