import { type RenderedEntry, stringOf } from '../../blueprint/rendered.ts';
import { Refusal } from '../../problem.ts';

/** Variables that make a common tool load code, or send its traffic and credentials elsewhere. */
const steering = [
  /^(PATH|HOME|SHELL|ENV|IFS|CDPATH|PS4|PROMPT_COMMAND|SHELLOPTS|BASHOPTS|ZDOTDIR|TMPDIR|PAGER|EDITOR|VISUAL)$/i,
  /^(LD|DYLD|BASH|GLIBC|OPENSSL|XDG|GIT|SSH|SUDO|PIP|NPM_CONFIG|TF_CLI|_?ANSIBLE|GRAINYARD)_/i,
  /^(PYTHON|PERL|RUBY)/i,
  /^(GCONV_PATH|LOCPATH|NODE_OPTIONS|NODE_PATH|CLASSPATH|JAVA_TOOL_OPTIONS|(JDK)?_JAVA_OPTIONS)$/i,
  /^(KUBECONFIG|AWS_CONFIG_FILE|AWS_ENDPOINT_URL.*|DOCKER_HOST|CURL_HOME|WGETRC)$/i,
  /^(\w+_PROXY|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS)$/i,
];

/** A grain's rendered `env-vars` as a process gets them: lists and dicts become JSON. */
export function envVarsOf(entries: RenderedEntry[]): Record<string, string> {
  return Object.fromEntries(
    entries.map((entry) => {
      const value = stringOf(entry.value);
      checkEntry(entry, value);
      return [entry.name, value];
    }),
  );
}

function checkEntry({ name, suppliedName }: RenderedEntry, value: string): void {
  if (!/^[^=\0]+$/.test(name) || value.includes('\0')) {
    throw new Refusal('invalid', {
      code: 'invalid_env_var',
      message: `${JSON.stringify(name)} cannot be set as an environment variable.`,
      hint: 'A name cannot be empty or hold "=", and neither a name nor a value can hold a NUL character.',
      path: 'env-vars',
    });
  }
  if (suppliedName && steering.some((pattern) => pattern.test(name))) {
    throw new Refusal('invalid', {
      code: 'unsafe_value',
      message: `A supplied value names the environment variable "${name}", which changes how programs run.`,
      hint: "Remove it from the value. Only the blueprint's author can set it, by naming it under env-vars.",
      path: 'env-vars',
    });
  }
}
