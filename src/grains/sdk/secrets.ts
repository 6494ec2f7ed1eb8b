import { VAULT_KEY } from '../../blueprint/yaml/tree.ts';
import { isCollection, isJsonObject, type Json } from '../../json.ts';

const SECRET_WORD =
  /passw(or)?d|passphrase|passcode|secret|token|credential|(api|access|private|priv|ssh|license)key|^(db|root|admin|user)?(pass|pwd?)$|^(keys?|creds?|auth|authorization|vault|salt|pin|psk|pat|otp|dsn|webhook|cookie|community)$/;

/** As the last word, these make the variable a fact about a secret: `token_ttl`, `ssh_key_file`. */
const ABOUT =
  /^(file|filename|path|dir|name|user|username|length|size|bits|type|method|mode|ttl|timeout|days|port|host|version|policy)$/;

const SECRET_TEXT = [
  /\$ANSIBLE_VAULT;|PRIVATE KEY( BLOCK)?-----/,
  /:\/\/[^\s/:@]{0,256}:(?!\{\{)[^\s@]{1,256}@|:\/\/[\w-]{20,256}@/,
  /(passw(or)?d|pwd|secret|token|[a-z_-]key|\bsig)["']? ?[=:] ?["']?(?!\{\{)[^\s"']/i,
  /--(password|token|secret) (?!["']?\{\{)\S|\b(Bearer|Basic) [\w+/=.-]{12}/,
  /\b(A[KS]IA[A-Z\d]{16}|gh[opsur]_\w{20}|github_pat_|glpat-|xox[abprs]-|sk[-_][\w-]{20}|AIza[\w-]{30}|eyJ[\w-]{15})/,
  /^\$(1|2[aby]?|5|6|y|argon2\w{1,2})\$|hooks\.slack\.com\/services\//,
];

/** Judges the name of a variable, a key, an output or a file. */
export function looksSecret(name: string): boolean {
  const words: string[] =
    name
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  if (ABOUT.test(words.at(-1) ?? '') || words.includes('public') || words.includes('pub')) return false;
  return words.some((word) => SECRET_WORD.test(word));
}

/** The texts within a value that look secret, by themselves or by a key above them. A boolean hides nothing. */
export function findSecrets(value: Json, underSecretName: boolean): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => findSecrets(item, underSecretName));
  if (isJsonObject(value)) {
    // In `{ name: DB_PASSWORD, value: … }` the name is data.
    const label = 'value' in value ? (value.name ?? value.key) : undefined;
    const isSecretKey = (key: string): boolean => {
      if (typeof label !== 'string') return key === VAULT_KEY || looksSecret(key);
      return key === 'value' ? looksSecret(label) : key !== 'key' && looksSecret(key);
    };
    return Object.entries(value).flatMap(([key, item]) => [
      ...findSecrets(key, false),
      ...findSecrets(item, underSecretName || isSecretKey(key)),
    ]);
  }
  if (value === null || value === '' || typeof value === 'boolean') return [];
  const text = String(value);
  return underSecretName || SECRET_TEXT.some((pattern) => pattern.test(text)) ? [text] : [];
}

/** Whether the value repeats one of the secrets, as an alias does, whole or between separators. */
export function repeatsSecret(value: Json, secrets: ReadonlySet<string>): boolean {
  if (value === null || typeof value === 'boolean') return false;
  if (isCollection(value)) return Object.values(value).some((item) => repeatsSecret(item, secrets));
  const text = String(value);
  return secrets.has(text) || text.split(/[\s:=@/,;&"']/).some((part) => secrets.has(part));
}
