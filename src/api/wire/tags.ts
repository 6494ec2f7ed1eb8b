import { z } from 'zod';
import type { EffectiveTag } from '../../catalog/tag-values.ts';
import { TAG_SCOPES, type TagDefinition, versionOfTag } from '../../catalog/tags.ts';
import type { EnvironmentTag } from '../../environments/model/tags.ts';
import { name, oneOf, text, version } from './fields.ts';

const value = text(1000);
const scope = z.enum(TAG_SCOPES);

export const tagBody = z
  .object({
    name: name.refine((given) => !/^\.\.?$/.test(given), 'must be neither "." nor ".."'),
    value: value
      .optional()
      .describe('The default. Without one, only an override puts the tag on an environment.'),
    scope: oneOf(TAG_SCOPES).describe('The narrowest level that may override the default.'),
    description: text(1000).optional(),
    possible_values: z.array(value.min(1)).max(200).optional().describe('An override must be one of these.'),
  })
  .meta({
    id: 'NewTag',
    examples: [
      { name: 'cost-center', value: 'shared', scope: 'environment', possible_values: ['shared', 'web'] },
    ],
  });

export const overrideBody = z
  .object({ name, value: value.min(1) })
  .meta({ id: 'NewTagValue', examples: [{ name: 'cost-center', value: 'web' }] });

export const overrideChanges = z
  .object({ value: value.min(1) })
  .meta({ id: 'TagValueChanges', examples: [{ value: 'web' }] });

const fields = z.object({
  name: z.string(),
  value: z.string(),
  scope,
  description: z.string().nullable(),
  possible_values: z.array(z.string()).nullable().describe('Null when any value is allowed.'),
});

export const tagSchema = fields.extend({ version }).meta({ id: 'Tag' });

export const effectiveTagSchema = fields
  .extend({ origin: scope.exclude(['environment']).describe('Where the value was set.') })
  .meta({ id: 'TagValue' });

export const blueprintTagSchema = z
  .object({
    name: z.string(),
    default_value: z.string(),
    scope: scope.describe('A launch may choose the value only if this is `environment`.'),
    description: z.string().nullable(),
    possible_values: z.array(z.string()),
  })
  .meta({ id: 'BlueprintTag' });

export const environmentTagSchema = fields
  .extend({ tag_type: z.enum(['system', 'user_defined']) })
  .meta({ id: 'EnvironmentTag' });

export function readTag(body: z.infer<typeof tagBody>): TagDefinition {
  const { value = '', description = null, possible_values = [] } = body;
  return { name: body.name, value, scope: body.scope, description, possibleValues: possible_values };
}

export function presentTag(tag: TagDefinition): z.infer<typeof tagSchema> {
  return { ...presentFields(tag), version: versionOfTag(tag) };
}

export function presentEffectiveTag(tag: EffectiveTag): z.infer<typeof effectiveTagSchema> {
  return { ...presentFields(tag), origin: tag.origin };
}

export function presentBlueprintTag(tag: EffectiveTag): z.infer<typeof blueprintTagSchema> {
  const { name, scope, description } = tag;
  return { name, default_value: tag.value, scope, description, possible_values: tag.possibleValues };
}

export function presentEnvironmentTag(tag: EnvironmentTag): z.infer<typeof environmentTagSchema> {
  const isSystem = tag.origin === 'system';
  const scope = isSystem ? 'account' : 'environment';
  return {
    ...presentFields({ scope, description: null, possibleValues: [], ...tag }),
    tag_type: isSystem ? 'system' : 'user_defined',
  };
}

function presentFields({
  name,
  value,
  scope,
  description,
  possibleValues,
}: TagDefinition): z.infer<typeof fields> {
  // For an empty list, Torque's Terraform provider would plan a change each time.
  return {
    name,
    value,
    scope,
    description,
    possible_values: possibleValues.length > 0 ? possibleValues : null,
  };
}
