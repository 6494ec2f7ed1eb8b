import { z } from 'zod';
import { textSchema } from '../../blueprint/fields.ts';
import type { Run } from '../sdk/run.ts';
import { oneOrList } from '../sdk/script-spec.ts';
import { escapeTemplate } from './hcl.ts';

const optional = textSchema.optional();
const bucket = { bucket: textSchema, 'key-prefix': optional };
const service = { hostname: optional, organization: textSchema, token: optional };

export const backendSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ type: z.literal('s3'), ...bucket, region: textSchema }),
    z.strictObject({ type: z.literal('gcs'), ...bucket }),
    z.strictObject({
      type: z.literal('azurerm'),
      'resource-group-name': textSchema,
      'storage-account-name': textSchema,
      'container-name': textSchema,
      'key-prefix': optional,
    }),
    z.strictObject({ type: z.literal('http'), 'base-address': textSchema }),
    z.strictObject({
      type: z.enum(['remote', 'cloud']),
      ...service,
      workspaces: oneOrList(z.strictObject({ name: optional, prefix: optional })).refine(
        ([first, second]) => !second && Boolean(first?.name ?? first?.prefix),
        { error: 'expected one workspace, with a name or a prefix' },
      ),
    }),
  ],
  { error: 'expected the type s3, gcs, azurerm, http, remote or cloud' },
);

export type Backend = z.infer<typeof backendSchema>;

interface Block {
  [nameOrHeader: string]: string | undefined | Block;
}

/** The names of states are Torque's, so that a bucket's policies still hold. */
export function backendBlock(backend: Backend, run: Pick<Run, 'environmentId' | 'stateName'>): Block {
  const name = `${run.environmentId}_${run.stateName}`;
  const keyUnder = (prefix = ''): string =>
    `${prefix.replace(/^\/|\/$/g, '') || 'torque-remote-state'}/${name}.tfstate`;

  switch (backend.type) {
    case 's3': {
      const { bucket, region } = backend;
      return { 'backend "s3"': { bucket, region, key: keyUnder(backend['key-prefix']) } };
    }
    case 'gcs':
      return { 'backend "gcs"': { bucket: backend.bucket, prefix: keyUnder(backend['key-prefix']) } };
    case 'azurerm':
      return {
        'backend "azurerm"': {
          resource_group_name: backend['resource-group-name'],
          storage_account_name: backend['storage-account-name'],
          container_name: backend['container-name'],
          key: keyUnder(backend['key-prefix']),
        },
      };
    case 'http': {
      const address = `${backend['base-address'].replace(/\/$/, '')}/${encodeURIComponent(name)}`;
      return { 'backend "http"': { address } };
    }
    case 'remote':
    case 'cloud': {
      const { type, hostname = 'app.terraform.io', organization, token } = backend;
      const { prefix = '', name: named } = backend.workspaces[0] ?? {};
      const workspaces = { name: named ?? prefix + workspaceName(name) };
      return {
        [type === 'cloud' ? type : 'backend "remote"']: { hostname, organization, token, workspaces },
      };
    }
  }
}

/** In HCL, because in JSON a backend's string is a template to OpenTofu and a literal to Terraform. */
export function writeBlock(block: Block, indent = ''): string {
  const lines = Object.entries(block).map(([name, value]) => {
    if (value === undefined) return '';
    return typeof value === 'string'
      ? `${indent}${name} = ${escapeTemplate(JSON.stringify(value))}\n`
      : `${indent}${name} {\n${writeBlock(value, `${indent}  `)}${indent}}\n`;
  });
  return lines.join('');
}

/** Only letters, digits, `-` and `_` are allowed, and two grains must never get the same name. */
function workspaceName(name: string): string {
  return name.replace(/[^\w]/g, (character) => `-${character.charCodeAt(0).toString(16)}-`);
}
