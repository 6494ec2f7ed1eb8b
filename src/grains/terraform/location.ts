import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { isJsonObject, type Json, type JsonObject } from '../../json.ts';
import { readText, replaceFile } from './files.ts';
import type { Session } from './session.ts';

/** Of all backends' settings, those that tell one state from another. The rest log in, lock or tune. */
const ADDRESS_SETTINGS = new Set([
  ...[
    'address',
    'path',
    'bucket',
    'key',
    'prefix',
    'workspace_key_prefix',
    'endpoint',
    'endpoints',
    'datacenter',
  ],
  ...['storage_account_name', 'container_name', 'conn_str', 'schema_name', 'table_name'],
  ...['hostname', 'organization', 'workspaces', 'host', 'config_context', 'namespace', 'secret_suffix'],
]);
const ADDRESS_VARIABLES =
  /^(TF_HTTP_ADDRESS|TF_CLOUD_(HOSTNAME|ORGANIZATION)|PG_(CONN_STR|SCHEMA_NAME)|PG(HOST|PORT|DATABASE)|CONSUL_HTTP_ADDR|KUBE_(HOST|CTX|NAMESPACE)|AWS_ENDPOINT_URL_S3|AWS_S3_ENDPOINT)$/;

/** Of several override files, the last by name wins. */
const RECORDED_BACKEND_FILE = 'zzz_grainyard_recorded_override.tf.json';

/** A backend as `init` resolved it, from the module, `-backend-config` and the environment. */
export interface Location {
  type: string;
  config: JsonObject;
  variables: Record<string, string>;
  workspace: string;
}

export async function readLocation(session: Session): Promise<Location> {
  const saved = parseJsonText((await readText(join(session.dataFolder, 'terraform.tfstate'))) ?? '');
  const { type, config } = isJsonObject(saved) && isJsonObject(saved.backend) ? saved.backend : {};
  const variables = Object.entries(session.variables);
  return {
    type: typeof type === 'string' ? type : 'local',
    config: isJsonObject(config) ? config : {},
    variables: Object.fromEntries(variables.filter(([name]) => ADDRESS_VARIABLES.test(name))),
    workspace: await findWorkspace(session),
  };
}

/** Each of Terraform's workspaces has its own state. */
export async function findWorkspace({ variables, dataFolder }: Session): Promise<string> {
  const selected = await readText(join(dataFolder, 'environment'));
  return [variables.TF_WORKSPACE, selected?.trim()].find(Boolean) ?? 'default';
}

/** The same for two locations that lead to one state, whatever their passwords. */
export function addressOf({ type, config, variables, workspace }: Location): string {
  const settings = Object.entries(config).filter(
    ([name, value]) => ADDRESS_SETTINGS.has(name) && value !== null,
  );
  const text = JSON.stringify([type, workspace, [...settings, ...Object.entries(variables)].sort()]);
  return digest(text.replace(/(?<=:\/\/)[^/@"]*@|\bpassword=[^\s&"]*/g, ''));
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('base64');
}

/** Makes the next `init` use an earlier location, whatever the module and the environment now say. */
export async function returnTo(
  { type, config, variables, workspace }: Location,
  session: Session,
): Promise<void> {
  const settings = JSON.parse(JSON.stringify(config), (_, value: Json) => value ?? undefined) as JsonObject;
  const block = type === 'cloud' ? { cloud: settings } : { backend: { [type]: settings } };
  await replaceFile(join(session.folder, RECORDED_BACKEND_FILE), JSON.stringify({ terraform: block }));
  const current = Object.keys(session.variables).filter((name) => ADDRESS_VARIABLES.test(name));
  session.hasOwnBackend = true;
  session.env = {
    ...session.env,
    ...Object.fromEntries(current.map((name) => [name, null])),
    ...variables,
    TF_WORKSPACE: workspace,
    TF_CLI_ARGS_init: null,
  };
}
