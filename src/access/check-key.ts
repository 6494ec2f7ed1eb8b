import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeUnlockedKey } from '../grains/sdk/ssh-key.ts';
import { Refusal } from '../problem.ts';
import type { SshLogin } from '../protocol/credentials.ts';

/** Opens the key as a run will. A server without OpenSSH cannot tell, and leaves that to the run. */
export async function checkKey(login: SshLogin): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'grainyard-key-'));
  const fault = await writeUnlockedKey(join(directory, 'key'), login, process.env.PATH).finally(() =>
    rm(directory, { recursive: true, force: true }),
  );
  if (fault === 'wrong_passphrase') {
    throw new Refusal('invalid', {
      code: 'invalid_credential',
      path: 'credential_data.passphrase',
      message: login.passphrase ? 'The passphrase does not open the key.' : 'The key needs its passphrase.',
    });
  }
  if (fault === 'unreadable') {
    throw new Refusal('invalid', {
      code: 'invalid_credential',
      path: 'credential_data.private_key',
      message: 'OpenSSH cannot read the private key.',
      hint: 'Give the whole file, from its BEGIN line to its END line.',
    });
  }
}
