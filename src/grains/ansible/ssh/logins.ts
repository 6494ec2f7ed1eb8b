import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../../../problem.ts';
import type { SshLogin } from '../../run.ts';

const longestUnlockMs = 60_000;

/**
 * Writes each login's key with no passphrase, and gives the files. An ssh-agent would guard them no better
 * than the workspace does, and could outlive the run.
 */
export async function writeKeys(logins: SshLogin[], folder: string, path: string): Promise<string[]> {
  const files = [];
  for (const [index, { username = '', privateKey, passphrase = '' }] of logins.entries()) {
    const refuse = (cause: string, hint: string): Refusal =>
      new Refusal('invalid', {
        code: 'invalid_credential',
        message: `The grain's ssh credential number ${String(index + 1)} ${cause}.`,
        hint,
        path: 'authentication',
      });
    if (/[\p{Cc}"]/u.test(username)) {
      throw refuse('has a quote or a control character in its username', 'Correct the username.');
    }

    const file = join(folder, `key-${String(index + 1)}`);
    // OpenSSH refuses carriage returns and a missing last newline, and pasted keys have both.
    await writeFile(file, `${privateKey.replace(/\r\n?/g, '\n').trim()}\n`, { mode: 0o600 });
    const fault = await removePassphrase(file, passphrase, path);
    if (fault?.includes('incorrect passphrase')) {
      throw refuse('has a key that its passphrase does not open', "Store the key's passphrase with it.");
    }
    if (fault !== undefined) {
      throw refuse(
        'has a key that OpenSSH cannot read',
        'Store the whole private key, from "-----BEGIN" to the "-----END" line, in OpenSSH or PEM form.',
      );
    }
    files.push(file);
  }
  return files;
}

/** Gives what ssh-keygen said if it failed. */
async function removePassphrase(file: string, passphrase: string, path: string): Promise<string | undefined> {
  // Detached, it has no terminal to ask at, and reads the passphrase from its input.
  const { failed, code, stderr } = await execa('ssh-keygen', ['-p', '-N', '', '-f', file], {
    input: `${passphrase}\n`,
    detached: true,
    env: { PATH: path },
    extendEnv: false,
    timeout: longestUnlockMs,
    reject: false,
  });
  if (code === 'ENOENT') {
    throw new Refusal('invalid', {
      code: 'tool_missing',
      message: 'The agent has no "ssh-keygen" on its PATH.',
      hint: 'Install OpenSSH, for example with "apt install openssh-client".',
    });
  }
  return failed ? stderr : undefined;
}
