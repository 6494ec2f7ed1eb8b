import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import pLimit from 'p-limit';
import { z } from 'zod';

const SECONDS = 5;
const MEMORY_MB = 1024;
const OUTPUT_MB = 16;
const MOST_AT_ONCE = 4;
const MOST_WAIT_SECONDS = 30;
const MOST_MESSAGE_LENGTH = 500;

/** Torque's five, and the others that reach the network: a JSON schema may refer to any URL or file. */
const FORBIDDEN = new Set([
  ...['http.send', 'opa.runtime', 'rego.parse_module', 'time.now_ns', 'trace'],
  ...['net.lookup_ip_addr', 'json.match_schema', 'json.verify_schema'],
]);

/** The limit on processor time also ends an OPA whose server has been killed. */
const LIMITED = `ulimit -d ${String(MEMORY_MB * 1024)}; ulimit -t ${String(4 * SECONDS)}; ulimit -c 0; exec opa "$@"`;
const NOT_FOUND = 127;

export const POLICY_FILE = 'policy.rego';
export const DATA_FILE = 'data.json';
export const CAPABILITIES_FILE = 'capabilities.json';

/** Its message completes "The policy could not be evaluated: …". */
export class OpaFailure extends Error {
  constructor(
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

const opaError = z.object({
  code: z.string().optional(),
  message: z.string(),
  location: z.object({ row: z.number() }).optional(),
});
export const opaErrors = z.array(opaError).default([]);
export type OpaError = z.infer<typeof opaError>;

export interface Rego {
  source: string;
  isV0: boolean;
  /** JSON text. */
  data: string;
}

interface Printed {
  stdout: string;
  stderr: string;
  failed: boolean;
}

const limit = pLimit(MOST_AT_ONCE);

/** Runs a command of OPA's in a folder that has only the three files above. The input never touches the disk. */
export function runOpa({ source, isV0, data }: Rego, args: string[], input = ''): Promise<Printed> {
  const askedAt = Date.now();
  return limit(async () => {
    if (Date.now() - askedAt > MOST_WAIT_SECONDS * 1000)
      throw new OpaFailure('too many evaluations were waiting for their turn', 'Try again.');
    const capabilities = await loadCapabilities(isV0);
    const folder = await mkdtemp(join(tmpdir(), 'grainyard-opa-'));
    try {
      const files = { [POLICY_FILE]: source, [DATA_FILE]: data, [CAPABILITIES_FILE]: capabilities };
      await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(folder, name), text)));
      return await spawnOpa(args, isV0, folder, input);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  });
}

export function readPrinted<Shape>(text: string, shape: z.ZodType<Shape>): Shape {
  try {
    return shape.parse(JSON.parse(text));
  } catch {
    throw new OpaFailure('OPA stopped without an answer', 'Check that "opa version" says 1.0 or later.');
  }
}

export function describeError({ message, location }: OpaError): string {
  const name = /^undefined function (\S+)$/.exec(message)?.[1] ?? '';
  // All or nothing: it may quote a secret, which could not be masked once it was cut in two.
  const whole = message.length > MOST_MESSAGE_LENGTH ? 'an error that is too long to show' : message;
  const cause = FORBIDDEN.has(name) ? `a policy may not call ${name}` : whole;
  return location?.row ? `${cause} (line ${String(location.row)})` : cause;
}

const capabilitiesByVersion = new Map<boolean, string>();
const allCapabilities = z.looseObject({ builtins: z.array(z.looseObject({ name: z.string() })) });

/** What the installed OPA can do, less what is forbidden. */
async function loadCapabilities(isV0: boolean): Promise<string> {
  const known = capabilitiesByVersion.get(isV0);
  if (known !== undefined) return known;
  const { stdout } = await spawnOpa(['capabilities', '--current'], isV0, '/', '');
  const all = readPrinted(stdout, allCapabilities);
  const builtins = all.builtins.filter(({ name }) => !FORBIDDEN.has(name));
  const text = JSON.stringify({ ...all, builtins, allow_net: [] });
  capabilitiesByVersion.set(isV0, text);
  return text;
}

async function spawnOpa(args: string[], isV0: boolean, cwd: string, input: string): Promise<Printed> {
  const result = await execa(
    '/bin/sh',
    ['-c', LIMITED, 'opa', ...args, ...(isV0 ? ['--v0-compatible'] : [])],
    {
      ...{ cwd, input, extendEnv: false, reject: false },
      // Each thread's stack counts against the memory limit, and Go would start one for every processor.
      env: { PATH: process.env.PATH, GOMAXPROCS: '2', GOMEMLIMIT: `${String(MEMORY_MB / 2)}MiB` },
      timeout: SECONDS * 1000,
      killSignal: 'SIGKILL',
      maxBuffer: OUTPUT_MB * 1024 * 1024,
    },
  );
  if (result.exitCode === NOT_FOUND)
    throw new OpaFailure(
      'OPA is not installed on the server',
      'Put "opa", 1.0 or later, on the PATH of every server.',
    );
  if (result.timedOut) throw new OpaFailure(`it took longer than ${String(SECONDS)} seconds`);
  if (result.isMaxBuffer) throw new OpaFailure(`it printed more than ${String(OUTPUT_MB)} MB`);
  if (result.failed && /^fatal error: .*memory/m.test(result.stderr))
    throw new OpaFailure(`it needed more than ${String(MEMORY_MB)} MB of memory`);
  return result;
}
