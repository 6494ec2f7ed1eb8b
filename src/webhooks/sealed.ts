import { randomBytes } from 'node:crypto';
import type { Keyring } from '../access/keyring.ts';
import { openEnvelope, sealEnvelope } from '../environments/model/sealed.ts';
import type { Notice } from './notices.ts';

/** Where a webhook's messages go. */
export interface Target {
  /** An email has none. */
  url?: string;
  /** The receiver's own, sent back to it as Torque does. */
  token?: string;
  /** The signing key, in base64. */
  secret: string;
}

/** What webhooks' sealed columns hold. These shapes are stored data. */
interface SealedForWebhooks {
  target: Target;
  notice: Notice;
}

export function newSecret(): string {
  return randomBytes(32).toString('base64');
}

export function sealForWebhook<P extends keyof SealedForWebhooks>(
  keyring: Keyring,
  purpose: P,
  value: SealedForWebhooks[P],
): string {
  return sealEnvelope(keyring, purpose, { value });
}

export function unsealForWebhook<P extends keyof SealedForWebhooks>(
  keyring: Keyring,
  purpose: P,
  sealed: string,
): SealedForWebhooks[P] {
  return openEnvelope(keyring, purpose, sealed).value as SealedForWebhooks[P];
}
