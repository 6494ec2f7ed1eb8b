import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { requireInBounds } from '../sdk/bounds.ts';
import type { Outcome } from '../sdk/kind.ts';
import { checkSize, readText, replaceFile } from './files.ts';
import type { PlanFile } from './plan-files.ts';
import { LOCK_FILE } from './provider-cache.ts';
import type { Session, StepFailure } from './session.ts';

interface SavedPlan {
  /** In base64. */
  plan: string;
  /** Makes `init` install the providers that made the plan. */
  lock?: string;
  files: PlanFile[];
}

const STALE = [
  /^.*\nError: (Saved plan is stale|Saved plan does not match the given state|Inconsistent dependency lock file)/,
  // The agent that applies it has another version than the one that made it.
  /^.*\nError: Failed to read plan from plan file\n.*plan file was created by/,
];

export async function savePlan(session: Session, files: PlanFile[]): Promise<NonNullable<Outcome['plan']>> {
  const summary = (await session.capture('show', [session.planFile])).trim();
  await requireInBounds(session.planFile);
  await checkSize(session.planFile);
  const saved: SavedPlan = {
    plan: await readFile(session.planFile, 'base64'),
    lock: await readText(join(session.folder, LOCK_FILE)),
    files,
  };
  return { summary, saved: JSON.stringify(saved) };
}

/** Gives the files that are to be put back after `init`, which may replace the folders they are in. */
export async function restorePlan(saved: string, session: Session): Promise<PlanFile[]> {
  const { plan, lock, files } = JSON.parse(saved) as SavedPlan;
  await replaceFile(session.planFile, Buffer.from(plan, 'base64'));
  if (lock !== undefined) await session.writeLockFile(lock);
  return files;
}

/** Only the first diagnostic counts: a later one may be a provisioner's output. */
export function isStale({ problem }: StepFailure): boolean {
  return problem.code === 'terraform_failed' && STALE.some((pattern) => pattern.test(problem.message));
}
