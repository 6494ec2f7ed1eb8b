import { join } from 'node:path';
import { Refusal } from '../../problem.ts';
import { type NamedCredential } from '../../protocol/credentials.ts';
import type { Run } from '../sdk/run.ts';
import { writeUnlockedKey } from '../sdk/ssh-key.ts';

type Login = Extract<NamedCredential, { type: 'ssh' }>;

export function loginsOf({ credentials }: Run): Login[] {
  return credentials.filter((credential) => credential.type === 'ssh');
}

/**
 * Writes each login's key with no passphrase, and gives the files. An ssh-agent would guard them no better
 * than the workspace does, and could outlive the run.
 */
export async function writeKeys(logins: Login[], folder: string, path: string): Promise<string[]> {
  const files = [];
  for (const [index, login] of logins.entries()) {
    const refuse = (cause: string, hint: string): Refusal =>
      new Refusal('invalid', {
        code: 'invalid_credential',
        message: `The grain's ssh credential "${login.name}" ${cause}.`,
        hint,
        path: 'authentication',
      });
    if (/[\p{Cc}"]/u.test(login.username ?? '')) {
      throw refuse('has a quote or a control character in its username', 'Correct the username.');
    }

    const file = join(folder, `key-${String(index + 1)}`);
    const fault = await writeUnlockedKey(file, login, path);
    if (fault === 'tool_missing') {
      throw new Refusal('invalid', {
        code: 'tool_missing',
        message: 'The agent has no "ssh-keygen" on its PATH.',
        hint: 'Install OpenSSH, for example with "apt install openssh-client".',
      });
    }
    if (fault === 'wrong_passphrase') {
      throw refuse('has a key that its passphrase does not open', "Store the key's passphrase with it.");
    }
    if (fault === 'unreadable') {
      throw refuse(
        'has a key that OpenSSH cannot read',
        'Store the whole private key, from "-----BEGIN" to the "-----END" line, in OpenSSH or PEM form.',
      );
    }
    files.push(file);
  }
  return files;
}
