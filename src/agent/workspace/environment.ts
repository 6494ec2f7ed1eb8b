import { execaSync } from 'execa';

const allowed = [
  /^(PATH|TZ|OBJC_DISABLE_INITIALIZE_FORK_SAFETY|GRAINYARD_SSH_SESSIONS)$/,
  /^(http|https|ftp|all|no)_proxy$/i,
  /^(SSL_CERT_FILE|SSL_CERT_DIR|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|PIP_CERT|(REQUESTS|CURL|AWS)_CA_BUNDLE)$/,
];
const localeVariable = /^(LANG|LC_[A-Z]+)$/;
const fallbackLocale = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';

let installedLocales: Set<string> | undefined;

/** What a run inherits of the agent's environment, which also holds the database URL and the secret key. */
export function inheritedEnvironment(env: NodeJS.ProcessEnv, passEnv: string[]): Record<string, string> {
  const inherited: Record<string, string> = { PATH: '/usr/local/bin:/usr/bin:/bin', LANG: fallbackLocale };
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined) continue;
    const wanted = localeVariable.test(name)
      ? isUsableLocale(value)
      : passEnv.includes(name) || allowed.some((pattern) => pattern.test(name));
    if (wanted) inherited[name] = value;
  }
  return inherited;
}

/** Ansible refuses to start in a locale that is not UTF-8, or not installed (SSH clients send those). */
function isUsableLocale(locale: string): boolean {
  if (!/\.utf-?8(@|$)/i.test(locale)) return false;
  installedLocales ??= listLocales();
  return installedLocales.has(normalize(locale));
}

function listLocales(): Set<string> {
  const { failed, stdout } = execaSync('locale', ['-a'], { reject: false });
  return new Set(failed ? [] : stdout.split('\n').map(normalize));
}

function normalize(locale: string): string {
  return locale.toLowerCase().replace('-', '');
}
