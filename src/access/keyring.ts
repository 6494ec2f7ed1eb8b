import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { parseStored, stringifyStored } from '../json-text.ts';

const IV_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what is stored. `purpose` is authenticated, so a value cannot be moved to another kind of column. */
export interface Keyring {
  /** Of the key that seals. An id gives nothing away about its key. */
  id: string;
  /** Of all the keys that open, that one first. */
  ids: string[];
  /** Gives `KEY_ID:BASE64`, where the bytes are the IV, the tag and AES-256-GCM of the value's JSON. */
  seal(purpose: string, value: unknown): string;
  open(purpose: string, sealed: string): unknown;
  /** The same for the same text and key. Without the key, it does not help to guess the text. */
  digest(text: string): string;
}

export interface KeySettings {
  secretKey: string;
  /** They open what is stored, and seal nothing. */
  otherSecretKeys?: string[];
}

export function createKeyring(secretKey: string, otherKeys: string[] = []): Keyring {
  const [id, sealingKey] = derive(secretKey);
  const digestKey = createHmac('sha256', sealingKey).update('digest').digest();
  const keys = new Map([secretKey, ...otherKeys].map(derive));

  return {
    id,
    ids: [...keys.keys()],
    digest: (text) => createHmac('sha256', digestKey).update(text).digest('base64url'),
    seal(purpose, value) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv('aes-256-gcm', sealingKey, iv).setAAD(Buffer.from(purpose));
      const body = Buffer.concat([cipher.update(stringifyStored(value)), cipher.final()]);
      return `${id}:${Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64')}`;
    },
    open(purpose, sealed) {
      const [keyId = '', encoded = ''] = sealed.split(':');
      const key = keys.get(keyId);
      if (!key) {
        throw new Error(
          `This value was encrypted with key ${keyId}, which is neither GRAINYARD_SECRET_KEY (key ${id}) nor in GRAINYARD_OTHER_SECRET_KEYS.`,
        );
      }
      const bytes = Buffer.from(encoded, 'base64');
      const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES))
        .setAAD(Buffer.from(purpose))
        .setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      const text = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
      return parseStored(text.toString());
    },
  };
}

function derive(secretKey: string): [id: string, cipherKey: Buffer] {
  const keyFor = (use: string): Buffer =>
    createHmac('sha256', Buffer.from(secretKey, 'hex')).update(use).digest();
  return [keyFor('id').toString('hex', 0, 4), keyFor('cipher')];
}
