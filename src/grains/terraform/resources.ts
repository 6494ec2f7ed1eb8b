import { z } from 'zod';
import { jsonSchema } from '../../blueprint/fields.ts';
import { secretTexts } from '../../blueprint/secret-texts.ts';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { asText } from '../../json-text.ts';
import { isCollection, isJsonObject, type Json } from '../../json.ts';
import { createMasker, MASK } from '../../masking/masker.ts';
import { Refusal } from '../../problem.ts';
import type { Resource } from '../../protocol/messages.ts';
import { findSecrets, looksSecret } from '../sdk/secrets.ts';
import type { Session } from './session.ts';

const resourceSchema = z.object({
  ...{ address: z.string(), mode: z.string(), type: z.string() },
  values: jsonSchema.optional(),
  sensitive_values: jsonSchema.optional(),
});

const moduleSchema = z.object({
  resources: z.array(resourceSchema).default([]),
  get child_modules() {
    return z.array(moduleSchema).optional();
  },
});

/** Of `terraform show -json`, which knows from the providers which attributes are sensitive. */
export const stateSchema = z.object({ values: z.object({ root_module: moduleSchema }).optional() });

/** Undefined if they cannot be listed, which must not fail a deploy that has succeeded. */
export async function listResources(session: Session): Promise<Resource[] | undefined> {
  try {
    const state = stateSchema.safeParse(parseJsonText(await session.capture('show', ['-json']))).data;
    return state && resourcesIn(state);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** Terraform loses the mark when a provider copies a sensitive value, so each is also looked for in all other attributes. */
export function resourcesIn({ values }: z.infer<typeof stateSchema>): Resource[] {
  const all = values ? flatten(values.root_module) : [];
  const masker = createMasker(
    all.flatMap((resource) => markedIn(resource.values, resource.sensitive_values)).flatMap(secretTexts),
  );
  return all
    .filter(({ mode }) => mode === 'managed')
    .map(({ address, type, values: attributes, sensitive_values: marks }) => ({
      name: address,
      type,
      attributes: Object.entries(isJsonObject(attributes) ? attributes : {}).map(([name, value]) => {
        // As in Torque, where scripts read an attribute without asking whether it is set.
        if (value === null) return { name, value: '' };
        const isSecret =
          markedIn({ [name]: value }, marks).length > 0 ||
          masker.finds(value) ||
          findSecrets(value, looksSecret(name)).length > 0;
        return { name, value: isSecret ? MASK : asText(value) };
      }),
    }));
}

function flatten({
  resources,
  child_modules = [],
}: z.infer<typeof moduleSchema>): z.infer<typeof resourceSchema>[] {
  return [...resources, ...child_modules.flatMap(flatten)];
}

/** The parts of a value that `marks`, a tree of the same shape, has `true` for. */
export function markedIn(value: Json | undefined, marks: Json | undefined): Json[] {
  if (value === undefined || value === null) return [];
  if (marks === true) return [value];
  if (!isCollection(value) || !isCollection(marks)) return [];
  const items = new Map(Object.entries(value));
  return Object.entries(marks).flatMap(([key, mark]) => markedIn(items.get(key), mark));
}
