import { join } from 'node:path';
import { z } from 'zod';
import { jsonSchema } from '../../blueprint/fields.ts';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { replaceFile } from './files.ts';
import type { TerraformJob } from './job.ts';
import { addressOf, digest, type Location, readLocation, returnTo } from './location.ts';
import { outputsOf } from './outputs.ts';
import type { Recorder } from './record.ts';
import type { Session } from './session.ts';
import { KEPT_ELSEWHERE } from './state.ts';

const stateSchema = z.object({
  lineage: z.string(),
  serial: z.number(),
  encrypted_data: z.string().optional(),
  outputs: jsonSchema.optional(),
  resources: z
    .array(z.object({ module: z.string().optional(), mode: z.string(), type: z.string(), name: z.string() }))
    .default([]),
});

type State = z.infer<typeof stateSchema>;

const BACKEND_CHANGED: Problem = {
  code: 'backend_changed',
  message:
    "The module's backend does not hold the state that this grain was deployed with, so nothing was changed.",
  hint: 'Update back to the earlier commit or inputs. To move the state, "terraform state push" it to the new backend, and update again.',
};

/** Makes sure, before any plan, that the backend holds this grain's state and no other's. */
export async function attachToBackend(
  job: TerraformJob,
  stored: string | undefined,
  record: Recorder,
  session: Session,
): Promise<void> {
  const { run } = session;
  const { backend: recorded } = record.current;
  const saved = readState(stored);
  const isUnused = stored === undefined || (recorded?.isEmpty === true && !saved);
  let [location, found] = [await readLocation(session), await pullState(session)];

  function isOurs(): boolean {
    if (!recorded) return isSameOrEmpty(saved, found);
    if (isUnused) return true;
    return recorded.lineage
      ? found?.lineage === recorded.lineage
      : addressOf(location) === addressOf(recorded);
  }

  if (!isOurs() && recorded && run.phase === 'destroy') {
    run.say('The backend has changed, so the destroy uses the one of the deploy.');
    await returnTo(recorded, session);
    await session.command('init', ['-reconfigure']);
    [location, found] = [await readLocation(session), await pullState(session)];
  }
  if (!isOurs()) throw new Refusal('conflict', BACKEND_CHANGED);

  await claim(job, location, found, session);
  if (!run.dryRun && recorded && stored && saved && (!found || found.serial < saved.serial)) {
    run.say('The backend refused the last state, so it is pushed now.');
    const file = join(run.scratch, 'rescued.tfstate');
    await replaceFile(file, stored);
    await session.command('state push', [file]);
    found = await pullState(session);
  }
  if (saved) await run.saveState(KEPT_ELSEWHERE);
  await record.save({
    backend: { ...location, lineage: found?.lineage, isEmpty: run.phase === 'plan' && !hasResources(found) },
    ...(isUnused && { adopted: addressesIn(found) }),
  });
}

/** Notes what an apply has left in the backend, however it ended. */
export async function noteBackend(job: TerraformJob, record: Recorder, session: Session): Promise<void> {
  const [location, found] = [await readLocation(session), await pullState(session)];
  await record.save({ backend: { ...location, lineage: found?.lineage, isEmpty: !hasResources(found) } });
  // The first apply gives the state its lineage.
  await claim(job, location, found, session);
}

/** Undefined if there is none. It is decrypted, and stays out of the log. */
export async function pullState(session: Session): Promise<State | undefined> {
  return readState(await session.capture('state pull', []));
}

export function addressesIn(state: State | undefined): string[] {
  const managed = state?.resources.filter(({ mode }) => mode === 'managed') ?? [];
  return managed.map(({ module, type, name }) => [module, type, name].filter(Boolean).join('.'));
}

function claim(
  job: TerraformJob,
  location: Location,
  found: State | undefined,
  { run }: Session,
): Promise<void> {
  return run.claimState({
    keys: [addressOf(location), ...(found?.lineage ? [digest(found.lineage)] : [])],
    isShared: job.isStateShared === true,
    found: found && { hasResources: hasResources(found), outputs: outputsOf(found.outputs).outputs },
  });
}

/** Whether the state that Grainyard has kept, if any, has been pushed to the backend or has nothing to lose. */
function isSameOrEmpty(kept: State | undefined, found: State | undefined): boolean {
  if (!kept) return true;
  return kept.lineage === found?.lineage
    ? found.serial >= kept.serial
    : !kept.encrypted_data && !hasResources(kept);
}

function hasResources(state: State | undefined): boolean {
  return addressesIn(state).length > 0;
}

function readState(text = ''): State | undefined {
  const state = stateSchema.safeParse(parseJsonText(text)).data;
  // Some backends make up an empty state for an address that has none.
  return state && (state.serial > 0 || hasResources(state)) ? state : undefined;
}
