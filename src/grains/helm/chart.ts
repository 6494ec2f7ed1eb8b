import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../problem.ts';
import { runCommand } from '../sdk/bash/run-command.ts';
import { isWithin } from '../sdk/bounds.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Checkout } from '../sdk/workspace.ts';
import { hasOption } from './arguments.ts';
import { helmFailed, runHelm, type Session } from './helm.ts';
import type { Install, PublishedChart } from './job.ts';
import {
  addressOfStore,
  isRegistry,
  listLogins,
  type Login,
  loginForArchive,
  repositoryName,
  writeLogins,
} from './login.ts';
import { type Deployment, readDeployment } from './record.ts';

/** Subcommands that change nothing but local files, with no shell syntax after them. */
const LOCAL_COMMAND =
  /^helm\s+(dep|dependency|dependencies|repo|registry|pull|fetch|package|lint|show|search|version|env|list|ls)\b[^;&|<>(`\n]*$/;

/** How to hand the chart to Helm. */
export interface Chart {
  args: string[];
  cwd: string;
  env: EnvChanges;
}

/** Whether a preview may run the grain's `commands`. */
export function changesOnlyFiles({ commands }: Install): boolean {
  return commands.every(({ code }) => LOCAL_COMMAND.test(code));
}

/** Logs in, runs the grain's `commands`, and finds the chart, which they may have made. */
export async function openChart({ chart, commands }: Install, session: Session): Promise<Chart> {
  const { run, cluster } = session;
  const checkout = 'source' in chart ? await run.checkout(chart.source) : undefined;
  const address = 'source' in chart ? undefined : chart.store ? addressOfStore(chart.store, run) : chart.path;
  const logins = listLogins(address, run);
  const cwd = checkout?.root ?? run.home;
  const env = { ...cluster.env, ...(await writeLogins(logins, run)), WORK_DIR: cwd };

  for (const [index, command] of commands.entries()) {
    const label = `command ${String(index + 1)} of ${String(commands.length)}`;
    run.say(`Running ${label}`);
    const { exit } = await runCommand(
      { ...command, code: `cd "$WORK_DIR" || exit; ${command.code}`, outputs: [] },
      env,
      run,
    );
    if (exit.exitCode !== 0)
      throw new Refusal('invalid', { ...helmFailed(`The ${label}`, exit), code: 'command_failed' });
  }
  if ('source' in chart) return { args: [await findChart(await run.checkout(chart.source))], cwd, env };
  const located = await locate(chart, logins, env, session);
  return { args: [...located, ...chooseVersion(chart, session)], cwd, env };
}

/** As a branch stays at its commit, a range stays at the version that it first gave, until the source is changed. */
export function pinOf({ chart }: Install, version: string): Deployment['pin'] {
  return 'source' in chart ? undefined : { wanted: JSON.stringify(chart), version };
}

function chooseVersion(chart: PublishedChart, { job, run }: Session): string[] {
  if (hasOption(job.args, /^--version$/)) return [];
  const pin = readDeployment(run)?.pin;
  const namesVersion = /(\.tgz|:[\w.+-]+)$/.test(chart.path);
  const version = pin?.wanted === JSON.stringify(chart) && !namesVersion ? pin.version : chart.version;
  return version === undefined ? [] : [`--version=${version}`];
}

async function locate(
  { store, path }: PublishedChart,
  logins: Login[],
  env: EnvChanges,
  session: Session,
): Promise<string[]> {
  const address = store === undefined ? undefined : addressOfStore(store, session.run);
  const whole = address === undefined ? path : `${address}/${path}`;
  if (isRegistry(whole)) return [whole];
  if (address === undefined || path.endsWith('.tgz'))
    return [whole, ...(await loginForArchive(whole, logins, session.run))];
  const login = logins.find(({ url }) => url === address);
  if (!login) return [path, `--repo=${address}`];
  const name = repositoryName(login, logins);
  await runHelm(['repo', 'update', name], session, { env });
  return [`${name}/${path}`];
}

/** A folder, its Chart.yaml, or a packaged chart. */
async function findChart({ root, path }: Checkout): Promise<string> {
  const found = await realpath(join(root, path.replace(/(^|\/)Chart\.yaml$/, ''))).catch(() => undefined);
  if (found !== undefined && isWithin(await realpath(root), found)) return found;
  throw new Refusal('invalid', {
    code: 'chart_not_found',
    message:
      found === undefined
        ? `The repository has no folder "${path}".`
        : `"${path}" leads out of the repository through a symbolic link.`,
    hint: "source.path names the chart's folder, from the root of the repository. Check that it is committed.",
    path,
  });
}
