import { execa } from 'execa';
import { createMasker } from '../masking/masker.ts';

/** HOME and SSH_AUTH_SOCK let the server's own git and SSH set-up reach private repositories. */
const INHERITED =
  /^(PATH|HOME|TMPDIR|XDG_CONFIG_HOME|SSH_AUTH_SOCK|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|(HTTPS?|ALL|NO)_PROXY)$/i;

const ENVIRONMENT = {
  LC_ALL: 'C',
  GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file',
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  GCM_INTERACTIVE: 'never',
};

const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.autocrlf=false',
  'tar.umask=022',
  // A pack arrives whole or not at all; loose objects could leave a commit without its files.
  'fetch.unpackLimit=1',
  // Nothing may go on in a directory once its turn is over.
  'gc.autoDetach=false',
  'maintenance.autoDetach=false',
].flatMap((setting) => ['-c', setting]);

const DEFAULT_TIMEOUT_SECONDS = 600;
const DEFAULT_MAX_BYTES = 256 * 1024 * 1024;
const MAX_MESSAGE_LENGTH = 1000;

export interface GitOptions {
  gitDir?: string;
  cwd?: string;
  input?: string;
  env?: Record<string, string>;
  /** Masked in a failure's message. */
  secrets?: string[];
  timeoutSeconds?: number;
  maxBytes?: number;
}

export class GitFailure extends Error {
  readonly kind: 'missing' | 'timed_out' | 'too_large' | 'bad_key' | 'failed';

  constructor(kind: GitFailure['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

const running = new Set<number>();
process.on('exit', () => {
  running.forEach(killGroup);
});

/** Returns git's standard output, or throws a `GitFailure`. */
export async function runGit(args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { gitDir, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, maxBytes = DEFAULT_MAX_BYTES } = options;
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const subprocess = execa('git', [...SETTINGS, ...args], {
    // Git would obey the settings of a repository that the server happens to be started in.
    cwd: options.cwd ?? '/',
    env: { ...Object.fromEntries(inherited), ...ENVIRONMENT, GIT_DIR: gitDir, ...options.env },
    extendEnv: false,
    input: options.input ?? '',
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: maxBytes,
    // A session of its own has no terminal to prompt on, and can be killed along with ssh or git-remote-https.
    detached: true,
    reject: false,
  });
  const { pid } = subprocess;
  const deadline = AbortSignal.timeout(timeoutSeconds * 1000);
  const kill = (): void => {
    if (pid !== undefined) killGroup(pid);
  };
  if (pid !== undefined) running.add(pid);
  deadline.addEventListener('abort', kill);
  const result = await subprocess;
  deadline.removeEventListener('abort', kill);
  if (pid !== undefined) running.delete(pid);

  if (!result.failed) return asBuffer(result.stdout);
  if (result.code === 'ENOENT') throw new GitFailure('missing', 'git is not installed on the server');
  if (result.isMaxBuffer) throw new GitFailure('too_large', `git gave more than ${String(maxBytes)} bytes`);
  if (deadline.aborted) throw new GitFailure('timed_out', `git took longer than ${String(timeoutSeconds)} s`);
  if (pid === undefined) throw new GitFailure('failed', `git could not be started (${String(result.code)})`);
  const stderr = createMasker(options.secrets ?? []).text(asBuffer(result.stderr).toString());
  throw new GitFailure('failed', complaintIn(stderr));
}

export async function askGit(args: string[], options: GitOptions): Promise<string> {
  return (await runGit(args, options)).toString().trim();
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Git ends with general advice, set off by an empty line. A remote may put anything in what is left. */
function complaintIn(stderr: string): string {
  const complaint = stderr
    .replace(/fatal: Could not read from remote repository\.\n\n.*/s, '')
    .replace(/^(fatal|error): /gm, '')
    .replace(/(:\/\/)[^/@\s]+@/g, '$1')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/\.$/, '');
  return complaint.slice(0, MAX_MESSAGE_LENGTH) || 'git failed without saying why';
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // It has just ended by itself.
  }
}
