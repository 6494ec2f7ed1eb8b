import { hasEnded } from '../engine/decide.ts';
import { seal, unseal } from '../model/sealed.ts';
import type { Locked } from '../store/lock.ts';

/** Each run searches its log for them all. The oldest go first. */
const MOST_CHARACTERS = 4 * 1024 * 1024;

/** A grain may leave a secret on a host, where a later one finds it with no template in between. */
export async function rememberSecrets({ tx, keyring, environment }: Locked, texts: string[]): Promise<void> {
  if (texts.length === 0 || hasEnded(environment.status)) return;
  const earlier = environment.secrets === null ? [] : unseal(keyring, 'secrets', environment.secrets);
  let characters = 0;
  const kept = [...new Set([...texts, ...earlier])].filter(
    (text) => (characters += text.length) <= MOST_CHARACTERS,
  );
  environment.secrets = seal(keyring, 'secrets', kept);
  await tx.$executeRaw`UPDATE environments SET secrets = ${environment.secrets} WHERE id = ${environment.id}`;
}
