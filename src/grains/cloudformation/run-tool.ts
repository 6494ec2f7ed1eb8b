import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Refusal } from '../../problem.ts';
import { describeExit, type EnvChanges } from '../sdk/commands.ts';
import { readEnd } from '../sdk/files.ts';
import type { Run } from '../sdk/run.ts';
import type { Reply, Request } from './tool/messages.ts';

/** Long enough to tell CloudFormation to stop. The next run waits for the rollback. */
export const STOP = { signal: 'SIGINT', graceSeconds: 30 } as const;

const MAX_REPLY_BYTES = 64 * 2 ** 20;

/**
 * The AWS SDK runs as a command, like any other kind's tool. So it sees only the run's variables and empty home,
 * the supervisor can stop it, and the agent never loads it.
 */
export async function runTool(run: Run, env: Record<string, string>, request: Request): Promise<Reply> {
  const file = join(run.scratch, randomUUID());
  await writeFile(`${file}.request`, JSON.stringify(request), { mode: 0o600, flag: 'wx' });
  const exit = await run.run({
    file: process.execPath,
    args: ['--no-warnings', ...scriptArguments(), `${file}.request`],
    env: { ...toolVariables(run, env), AWS_REGION: request.stack.region },
    stdout: `${file}.reply`,
    stop: STOP,
  });
  const reply = exit.exitCode === 0 ? await readEnd(`${file}.reply`, MAX_REPLY_BYTES) : undefined;
  if (reply?.whole) return JSON.parse(reply.text) as Reply;
  throw new Refusal('invalid', { code: 'command_failed', message: `The AWS SDK ${describeExit(exit)}` });
}

/** A server that runs from its sources needs tsx for the tool too. */
function scriptArguments(): string[] {
  const extension = extname(import.meta.url);
  const script = fileURLToPath(new URL(`tool/main${extension}`, import.meta.url));
  return extension === '.ts' ? ['--import', createRequire(import.meta.url).resolve('tsx'), script] : [script];
}

function toolVariables(run: Run, env: Record<string, string>): EnvChanges {
  const all = { ...run.env, ...env };
  const credential = run.credentials.findLast((each) => each.type === 'aws');
  const hasKeys = credential !== undefined && credential.roleArn === undefined;
  return {
    // The machine's instance role is used only if someone asks for it.
    AWS_EC2_METADATA_DISABLED: all.AWS_EC2_METADATA_DISABLED === 'false' ? 'false' : 'true',
    // The SDK would prefer a profile that the agent passes on to the credential's keys.
    ...(hasKeys && { AWS_PROFILE: null, AWS_SESSION_TOKEN: credential.sessionToken ?? null }),
    ...(all.AWS_CA_BUNDLE && { NODE_EXTRA_CA_CERTS: all.AWS_CA_BUNDLE }),
    ...env,
  };
}
