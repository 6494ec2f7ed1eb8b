import { writeFile } from 'node:fs/promises';
import { execa } from 'execa';
import { type SshLogin } from '../../protocol/credentials.ts';

type KeyFault = 'tool_missing' | 'wrong_passphrase' | 'unreadable';

const longestUnlockMs = 60_000;

/** Writes a login's key without its passphrase, for which ssh would have to prompt. `path` is ssh-keygen's PATH. */
export async function writeUnlockedKey(
  file: string,
  { privateKey, passphrase = '' }: SshLogin,
  path: string | undefined,
): Promise<KeyFault | undefined> {
  // OpenSSH refuses carriage returns and a missing last newline, and pasted keys have both.
  await writeFile(file, `${privateKey.replace(/\r\n?/g, '\n').trim()}\n`, { mode: 0o600 });
  // Detached, it has no terminal to ask at, and reads the passphrase from its input.
  const { failed, code, stderr } = await execa('ssh-keygen', ['-p', '-N', '', '-f', file], {
    input: `${passphrase}\n`,
    detached: true,
    env: { PATH: path },
    extendEnv: false,
    timeout: longestUnlockMs,
    reject: false,
  });
  if (!failed) return undefined;
  if (code === 'ENOENT') return 'tool_missing';
  return stderr.includes('incorrect passphrase') ? 'wrong_passphrase' : 'unreadable';
}
