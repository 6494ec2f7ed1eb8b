import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';

const IV_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what is stored. `purpose` is authenticated, so a value cannot be moved to another kind of column. */
export interface Keyring {
  /** Gives `KEY_ID:BASE64`, where the bytes are the IV, the tag and AES-256-GCM of the value's JSON. */
  seal(purpose: string, value: unknown): string;
  open(purpose: string, sealed: string): unknown;
  /** A digest that gives away nothing about guessable text. */
  digest(text: string): string;
}

export function createKeyring(secretKey: string): Keyring {
  const master = Buffer.from(secretKey, 'hex');
  const derive = (use: string): Buffer => createHmac('sha256', master).update(use).digest();
  const id = derive('id').toString('hex', 0, 4);
  const cipherKey = derive('cipher');
  const digestKey = derive('digest');

  return {
    seal(purpose, value) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv('aes-256-gcm', cipherKey, iv).setAAD(Buffer.from(purpose));
      const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
      return `${id}:${Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64')}`;
    },
    open(purpose, sealed) {
      const [keyId = '', encoded = ''] = sealed.split(':');
      if (keyId !== id) {
        throw new Error(`This value was encrypted with key ${keyId}, but GRAINYARD_SECRET_KEY is key ${id}.`);
      }
      const bytes = Buffer.from(encoded, 'base64');
      const decipher = createDecipheriv('aes-256-gcm', cipherKey, bytes.subarray(0, IV_BYTES))
        .setAAD(Buffer.from(purpose))
        .setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      const text = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
      return JSON.parse(text.toString()) as unknown;
    },
    digest: (text) => createHmac('sha256', digestKey).update(text).digest('hex'),
  };
}
