import { z } from 'zod';
import { formatSelector } from '../../blueprint/selector.ts';
import { WORKFLOW_SCOPES, type WorkflowDefinition } from '../../blueprint/workflow.ts';
import type { CatalogItem } from '../../catalog/items.ts';
import type { AssetListing, BlueprintListing } from '../../catalog/listings.ts';
import type { Policy } from '../../catalog/policies.ts';
import type { OfferedInput } from '../../inputs/sources/offer.ts';
import { asText, stringifyJson } from '../../json-text.ts';
import { name, time } from './fields.ts';
import { labelSchema, presentLabel } from './labels.ts';
import { policiesSchema, presentPolicies } from './policies.ts';
import { presentProblem, problemSchema } from './problems.ts';
import { blueprintTagSchema, presentBlueprintTag } from './tags.ts';

export const whichRepository = z.object({
  repository_name: name.optional().describe('Needed when several repositories have the name.'),
});

export const inputSchema = z
  .object({
    name: z.string(),
    type: z.string(),
    default_value: z
      .string()
      .nullable()
      .describe('JSON text for a list or dict. Null for a sensitive input.'),
    has_default_value: z.boolean(),
    sensitive: z.boolean(),
    description: z.string().nullable(),
    allowed_values: z.array(z.string()),
    possible_values: z.array(z.string()).describe('The same as allowed_values.'),
    allowed_items: z
      .array(z.string())
      .optional()
      .describe('For a list that allows more than text: the JSON text of each allowed value.'),
    min: z.string().optional(),
    max: z.string().optional(),
    pattern: z.string().optional(),
    validation_description: z.string().optional(),
    style: z.string().optional(),
    depends_on: z.array(z.string()).optional().describe('Ask for the form again when one of these changes.'),
    searchable: z.boolean().optional(),
    choices: z
      .object({
        values: z.array(z.object({ value: z.string(), display_value: z.string() })),
        has_more: z.boolean().describe('The source has more than are listed.'),
        waits_for: z.array(z.string()).describe('The inputs that need a value before the source is asked.'),
        error: problemSchema.optional(),
      })
      .optional()
      .describe('In a form, for an input of type input-source.'),
    file_limits: z
      .object({
        max_size_mb: z.number().optional(),
        max_files: z.number().optional(),
        allowed_formats: z.array(z.string()),
      })
      .optional(),
  })
  .meta({ id: 'BlueprintInputDefinition' });

export const outputSchema = z
  .object({ name: z.string(), value: z.string(), kind: z.string().nullable(), quick: z.boolean() })
  .meta({ id: 'Output' });

const workflowSchema = z
  .object({
    labels_selector: z.string().nullable(),
    resource_types: z.array(z.string()),
    triggers: z.array(
      z.discriminatedUnion('type', [
        z.object({ type: z.literal('manual'), groups: z.array(z.string()) }),
        z.object({ type: z.literal('cron'), cron: z.string(), overridable: z.boolean() }),
        z.object({ type: z.literal('event'), events: z.array(z.string()) }),
      ]),
    ),
    timeout: z.string().nullable().describe('Minutes, or a template for them.'),
    enabled_by: z.string().nullable(),
  })
  .meta({ id: 'WorkflowDefinition' });

export const blueprintSchema = z
  .object({
    blueprint_name: z.string(),
    name: z.string(),
    display_name: z.string(),
    description: z.string().nullable(),
    has_icon: z.boolean(),
    icon: z.string().nullable(),
    custom_icon_key: z.string().nullable(),
    labels: z.array(labelSchema),
    tags: z.array(blueprintTagSchema),
    in_asset_library: z.boolean(),
    repository_name: z.string(),
    repository_branch: z.string().nullable(),
    commit: z.string(),
    url: z.string().describe("The repository's URL."),
    path: z
      .string()
      .describe('Where the file, or the asset that it was generated for, is in its repository.'),
    generated: z.boolean().describe('A sync wrote it for an asset.'),
    enabled: z.boolean().describe('It is published.'),
    scope: z.enum(WORKFLOW_SCOPES).optional().describe('For a workflow, as are the next two.'),
    launch_allowed: z.boolean().optional().describe('It is enabled.'),
    workflow: workflowSchema.optional(),
    last_modified: time,
    errors: z.array(problemSchema),
    warnings: z.array(problemSchema),
    missing: z
      .array(problemSchema)
      .optional()
      .describe(
        'With ?check=true: the credentials, parameters, repositories and agents that it names and the space lacks.',
      ),
    grains: z.array(z.object({ name: z.string(), kind: z.string() })),
    inputs: z.array(inputSchema),
    outputs: z.array(outputSchema),
    policies: policiesSchema,
    num_of_active_environments: z.number().int(),
  })
  .meta({ id: 'Blueprint' });

export const catalogItemSchema = z
  .object({
    details: blueprintSchema,
    tags: z.array(blueprintTagSchema),
    policies: policiesSchema,
  })
  .meta({ id: 'CatalogItem' });

const assetSchema = z
  .object({
    kind: z.string().describe('The kind of grain that deploys it.'),
    path: z.string(),
    blueprint_name: z.string().describe('The blueprint that was generated for it.'),
  })
  .meta({ id: 'Asset' });

export const assetListSchema = z.object({ assets: z.array(assetSchema) }).meta({ id: 'AssetList' });

export function presentAsset({ kind, path, blueprintName }: AssetListing): z.infer<typeof assetSchema> {
  return { kind, path, blueprint_name: blueprintName };
}

export function presentBlueprint(
  listing: BlueprintListing,
  live: (repository: string, blueprint: string) => number,
  policy: Policy,
  item: CatalogItem,
): z.infer<typeof blueprintSchema> {
  const { name, outline } = listing;
  return {
    blueprint_name: name,
    name,
    display_name: item.displayName ?? outline.displayName ?? name,
    description: outline.description ?? null,
    has_icon: Boolean(item.customIconKey ?? outline.hasIcon),
    icon: item.icon ?? null,
    custom_icon_key: item.customIconKey ?? null,
    labels: item.labels.map(presentLabel),
    tags: item.tags.map(presentBlueprintTag),
    in_asset_library: item.inAssetLibrary ?? false,
    repository_name: listing.repositoryName,
    repository_branch: listing.branch ?? null,
    commit: listing.commit,
    url: listing.repositoryUrl,
    path: listing.path,
    generated: listing.assetKind !== undefined,
    enabled: listing.published,
    ...(outline.workflow && presentWorkflow(outline.workflow, listing.enabledBy)),
    last_modified: listing.modifiedAt.toISOString(),
    errors: listing.errors.map(presentProblem),
    warnings: listing.warnings.map(presentProblem),
    grains: outline.grains,
    inputs: outline.inputs.map(presentInput),
    outputs: outline.outputs.map((output) => ({
      ...output,
      value: asText(output.value),
      kind: output.kind ?? null,
    })),
    policies: presentPolicies(policy),
    num_of_active_environments: live(listing.repositoryName, name),
  };
}

function presentWorkflow(
  { scope, selector, resourceTypes, triggers, timeout }: WorkflowDefinition,
  enabledBy: string | null,
): Pick<z.infer<typeof blueprintSchema>, 'scope' | 'launch_allowed' | 'workflow'> {
  return {
    scope,
    launch_allowed: enabledBy !== null,
    workflow: {
      labels_selector: selector ? formatSelector(selector) : null,
      resource_types: resourceTypes,
      triggers,
      timeout: timeout ?? null,
      enabled_by: enabledBy,
    },
  };
}

export function presentInput(input: OfferedInput): z.infer<typeof inputSchema> {
  const { offer, fileLimits } = input;
  const isFlag = input.type === 'boolean' && input.allowedValues.length === 0;
  const allowed = input.sensitive ? [] : isFlag ? ['true', 'false'] : input.allowedValues;
  return {
    name: input.name,
    type: input.type,
    default_value: input.default === undefined || input.sensitive ? null : asText(input.default),
    has_default_value: input.default !== undefined,
    sensitive: input.sensitive,
    description: input.description ?? null,
    allowed_values: allowed,
    possible_values: allowed,
    allowed_items: input.sensitive ? undefined : input.allowedItems?.map((item) => stringifyJson(item)),
    min: input.min,
    max: input.max,
    pattern: input.pattern,
    validation_description: input.validationDescription,
    style: input.style,
    depends_on: input.dependsOn,
    searchable: input.source?.isSearchable,
    choices: offer && {
      values: offer.choices.map(({ value, label }) => ({ value, display_value: label })),
      has_more: offer.hasMore,
      waits_for: offer.waitsFor,
      error: offer.error && presentProblem(offer.error),
    },
    file_limits: fileLimits && {
      max_size_mb: fileLimits.maxMegabytes,
      max_files: fileLimits.maxFiles,
      allowed_formats: fileLimits.formats,
    },
  };
}
