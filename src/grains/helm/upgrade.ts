import { join } from 'node:path';
import { readEnd } from '../sdk/files.ts';
import { forInstall, hasOption } from './arguments.ts';
import type { Chart } from './chart.ts';
import { runHelm, type Session } from './helm.ts';
import type { Install } from './job.ts';
import { ownerOf } from './release-name.ts';
import { OWNER_LABEL, type Release } from './releases.ts';
import type { Target } from './target.ts';
import { withValues } from './values-files.ts';

/**
 * The arguments that bring a release to the grain's chart and values. A new one is made by `helm install`, which fails
 * if the name was taken meanwhile, where `helm upgrade --install` would take that release over.
 */
export async function commandFor(
  { name, namespace, existing }: Target,
  install: Install,
  chart: Chart,
  session: Session,
): Promise<string[]> {
  const { job, run } = session;
  const verb = existing
    ? ['upgrade', '--install', ...(await upgradeOptions(existing, session))]
    : ['install'];
  return [
    ...[...verb, name, ...chart.args, `--namespace=${namespace}`],
    ...(await withValues(install, existing ? job.args : forInstall(job.args), run)),
    `--labels=${OWNER_LABEL}=${ownerOf(run)}`,
  ];
}

async function upgradeOptions({ latest }: Release, session: Session): Promise<string[]> {
  const { args } = session.job;
  // When it is given no values at all, Helm keeps those of the last revision.
  const reset = hasOption(args, /^--(reset-then-)?reuse-values$/) ? [] : ['--reset-values'];
  const isServerSide =
    (latest.apply_method === 'ssa' || args.includes('--server-side=true')) &&
    !args.includes('--server-side=false') &&
    !hasOption(args, /^--force(-replace)?$/);
  // Helm 4 refuses to set a field that someone has edited.
  return isServerSide && !(await isHelm3(session)) ? [...reset, '--force-conflicts'] : reset;
}

async function isHelm3(session: Session): Promise<boolean> {
  const stdout = join(session.run.scratch, 'helm-version');
  await runHelm(['version', '--short'], session, { stdout });
  return (await readEnd(stdout, 1024))?.text.startsWith('v3.') ?? false;
}
