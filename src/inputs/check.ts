import type { Keyring } from '../access/keyring.ts';
import { invalidInput } from '../blueprint/inputs.ts';
import type { InputDefinition } from '../blueprint/model.ts';
import type { Values } from '../blueprint/scope.ts';
import { uploadsAmong } from '../blueprint/uploads.ts';
import type { Database } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import { checkChoices } from './sources/check.ts';
import { findLimitFault } from './uploads/limits.ts';
import { claimUpload, type Uploader } from './uploads/store.ts';

/** Who gives inputs, and to which environment if that is live already. */
export type InputSender = Uploader & { environmentId?: string };

/** Checks what the blueprint alone cannot tell: that uploads are the sender's and fit, and that sources list the values. */
export async function checkGivenInputs(
  { db: { prisma }, keyring }: { db: Database; keyring: Keyring },
  inputs: InputDefinition[],
  values: Values,
  sender: InputSender,
): Promise<void> {
  const problems = await checkChoices({ queries: prisma, keyring, spaceId: sender.spaceId, values }, inputs);
  for (const input of inputs) {
    const [id] = uploadsAmong([input], values);
    if (id === undefined || !input.fileLimits) continue;
    const files = await claimUpload(prisma, keyring, sender, id);
    const fault = files ? findLimitFault(input.fileLimits, files) : 'names no upload of yours in this space';
    const hint = files
      ? undefined
      : 'Upload the files again. An upload that no environment uses lasts for a day.';
    if (fault !== undefined) problems.push(invalidInput(input, fault, hint));
  }
  if (problems.length > 0) throw new Refusal('invalid', problems);
}
