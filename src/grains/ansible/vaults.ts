import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Run } from '../sdk/run.ts';
import type { Config, Setting } from './config.ts';

const identityList: Setting = ['ANSIBLE_VAULT_IDENTITY_LIST', 'defaults.vault_identity_list'];
const passwordFile: Setting = ['ANSIBLE_VAULT_PASSWORD_FILE', 'defaults.vault_password_file'];

/**
 * Writes the passwords of the grain's `vault` credentials to `folder`, and gives the settings that name them. They take
 * the place of the password files that ansible.cfg names and the repository lacks, as it usually does.
 */
export async function vaultSettings(
  { credentials }: Run,
  config: Config,
  folder: string,
): Promise<Record<string, string>> {
  const vaults = credentials.filter((credential) => credential.type === 'vault');
  if (vaults.length === 0) return {};
  const fileOf = (index: number): string => join(folder, `vault-password-${String(index + 1)}`);
  await Promise.all(vaults.map(({ password }, index) => writeFile(fileOf(index), password, { mode: 0o600 })));
  const ours = vaults.map(({ vaultId = 'default' }, index) => `${vaultId}@${fileOf(index)}`);
  const theirs = (config.get(identityList) ?? '')
    .split(',')
    .map((id) => id.trim())
    .filter((id) => config.locate(id.replace(/^[^@]*@/, '')));
  const [named] = config.paths(passwordFile) ?? [];
  const isMissing = named !== undefined && !existsSync(named) && !config.locate(named);
  return {
    [identityList[0]]: [...ours, ...theirs].join(','),
    ...(isMissing && { [passwordFile[0]]: fileOf(0) }),
  };
}
