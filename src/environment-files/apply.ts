import { createHash } from 'node:crypto';
import { findUser } from '../access/people/users.ts';
import { requireAgentsServe } from '../agents/admins-only.ts';
import { decodeText } from '../blueprint/decode.ts';
import type { Queries } from '../db/database.ts';
import type { Prisma } from '../db/generated/client.ts';
import { cancelOpen } from '../environments/commands/cancel.ts';
import { createEnvironment, NameTaken, startLaunch } from '../environments/commands/create.ts';
import { endEnvironment } from '../environments/commands/end.ts';
import { submitOperation } from '../environments/commands/submit.ts';
import type { ServerContext } from '../environments/context.ts';
import type { LaunchPlan } from '../environments/planning/plan-launch.ts';
import { accepts, hasEnded } from '../environments/status.ts';
import { type LockedEnvironment, withEnvironment } from '../environments/store/lock.ts';
import { listOpen } from '../environments/store/operations.ts';
import { type Judge, withJudge } from '../policies/verdicts.ts';
import { type Problem, Refusal } from '../problem.ts';
import { findGitTrouble, readFile, saveIfUnchanged, type StoredFile } from './file.ts';
import { applySettings } from './settings.ts';
import { planFile, resolveWanted, type Wanted } from './wanted.ts';

type Changes = Prisma.EnvironmentFileUncheckedUpdateManyInput;
type Live = NonNullable<StoredFile['environment']>;

/** Notes that the file has had its answer, with these further changes to its row. */
type Answer = (queries: Queries, changes?: Changes) => Promise<void>;

const SUPERSEDED: Problem = { code: 'superseded', message: 'It gave way to a later commit.' };

/** Asks for at most one operation that brings the environment to the file. A file that must wait is left due. */
export async function applyFile(context: ServerContext, file: StoredFile): Promise<void> {
  const { prisma } = context.db;
  const { repository, environment } = file;
  if (repository?.status === 'syncing') return;
  const answer: Answer = (queries, changes) =>
    saveIfUnchanged(queries, file, { answered: file.requests, errors: '[]', ...changes });
  const reading = readFile(file);
  if (!repository || !reading.settings || findGitTrouble(file)) return answer(prisma);

  const wanted = await resolveWanted(prisma, file, repository, reading);
  const live = environment && !hasEnded(environment.status) ? environment : undefined;
  if (!wanted.settings.isActive) return deactivate(context, wanted, live, answer);
  const isEnding = live && !accepts(live.status, 'operated on');
  if (file.hasLaunched && (!live || isEnding)) return answer(prisma);
  if (live?.status === 'terminating_failed') throw new Refusal('conflict', NOT_TORN_DOWN);
  if (isEnding) return;

  const seenCommits = await digestCommits(prisma, wanted);
  if (seenCommits === file.seenCommits) return answer(prisma);
  const { plan, fingerprint } = await planFile(context, wanted, live?.id);
  const applied: Answer = (queries, changes) =>
    answer(queries, {
      ...{ seenCommits, fingerprint, hasLaunched: true, ...changes },
      ...{ appliedBlobId: file.blobId, appliedSettings: JSON.stringify(wanted.settings) },
    });
  if (!live) return launch(context, wanted, plan, applied);
  const edit = async (locked: LockedEnvironment, judge: Judge): Promise<void> => {
    await applied(locked.tx);
    await applySettings(locked, wanted, judge);
  };
  if (fingerprint === file.fingerprint)
    return withJudge((judge) => withEnvironment(context, live.id, (locked) => edit(locked, judge)));

  await submitOperation(context, file.space, live.id, {
    actor: wanted.actor,
    request: {
      kind: 'update',
      target: { type: 'file', text: decodeText(wanted.content), home: plan.home },
      ...{ inputs: {}, grains: [], isFromMember: false, allowRemoval: true },
      references: wanted.request.references,
      reviewsRemoval: !wanted.settings.approvesRemoval,
    },
    async alongside(locked, judge) {
      await edit(locked, judge);
      await withdrawUpdates(locked, SUPERSEDED);
    },
  });
}

const NOT_TORN_DOWN: Problem = {
  code: 'teardown_failed',
  message: "The file's last environment is partly torn down, so no new one is launched.",
  hint: 'End it again, or force its end.',
};

async function launch(
  context: ServerContext,
  { file, request, caller, actor }: Wanted,
  plan: LaunchPlan,
  applied: Answer,
): Promise<void> {
  const { prisma } = context.db;
  const isServiceAccount =
    (await prisma.user.count({ where: { email: request.ownerEmail, spaceId: file.spaceId } })) > 0;
  if (!isServiceAccount) await findUser(prisma, request.ownerEmail, 'invalid');
  const agents = plan.dryRuns.flatMap(({ agent }) => agent ?? []);
  await requireAgentsServe(prisma, caller, agents);
  const begin = async (locked: LockedEnvironment, operationId: string): Promise<void> => {
    await applied(locked.tx, { environmentId: plan.identity.id });
    await startLaunch(locked, operationId);
  };
  await createEnvironment(context, file.space, { request, plan, actor, begin }).catch((error: unknown) => {
    if (!(error instanceof NameTaken)) throw error;
    throw new Refusal('conflict', {
      code: 'name_taken',
      path: 'environment.environment_name',
      message: `The space already has a live environment named "${plan.identity.name}", which this file does not keep.`,
      hint: 'Choose another name, or rename or end that environment.',
    });
  });
}

async function deactivate(
  context: ServerContext,
  { file, actor, caller }: Wanted,
  live: Live | undefined,
  answer: Answer,
): Promise<void> {
  const changes = { hasLaunched: false, appliedBlobId: file.blobId, fingerprint: null, seenCommits: null };
  const wasTried = live?.status === 'terminating_failed' && file.appliedBlobId === file.blobId;
  if (!live || wasTried || !accepts(live.status, 'ended')) return answer(context.db.prisma, changes);
  // An end would cancel the runs that are under way.
  if (live.operationId !== null && live.awaiting === 0) return;
  await endEnvironment(context, live.id, 'end', actor, caller, ({ tx }) => answer(tx, changes));
}

/** Cancels the file's updates that have deployed nothing yet: those that wait their turn, or their review. */
export async function withdrawUpdates(locked: LockedEnvironment, reason: Problem): Promise<void> {
  const { tx, environment } = locked;
  for (const operation of await listOpen(tx, environment.id)) {
    const { kind, trigger, status } = operation;
    if (kind === 'update' && trigger === 'file' && (status === 'queued' || environment.mode === 'preview'))
      await cancelOpen(locked, operation, reason);
  }
}

/** While this stays the same, no sync has brought anything that could concern the file. */
async function digestCommits(queries: Queries, { file, settings }: Wanted): Promise<string> {
  const repositories = await queries.repository.findMany({
    where: { spaceId: file.spaceId },
    select: { id: true, syncedCommit: true, heads: { select: { commit: true }, orderBy: { branch: 'asc' } } },
    orderBy: { id: 'asc' },
  });
  return createHash('sha256')
    .update(JSON.stringify([file.blobId, settings, repositories]))
    .digest('base64');
}
