import type { Caller } from '../access/people/caller.ts';
import { homeOf } from '../catalog/blueprints.ts';
import type { Space } from '../db/generated/client.ts';
import { submitOperation } from '../environments/commands/submit.ts';
import type { ServerContext } from '../environments/context.ts';
import { actorOf } from '../environments/model/events.ts';
import { readOnce } from '../environments/planning/check.ts';
import {
  operationNotFound,
  type OperationView,
  readOperation,
  type StepView,
} from '../environments/views/operations.ts';
import { Refusal } from '../problem.ts';
import { NO_ENVIRONMENT } from './file.ts';
import { sourcesHome } from './wanted.ts';

/** Starts a preview of what this text would do as the environment's file. Gives the operation's id. */
export async function previewFile(
  context: ServerContext,
  space: Space,
  environmentId: string,
  text: string,
  caller: Caller,
): Promise<string> {
  const { blueprint, errors } = readOnce(Buffer.from(text));
  const settings = blueprint?.environment;
  if (!settings) throw new Refusal('invalid', blueprint ? NO_ENVIRONMENT : errors);
  if (!settings.isActive) {
    throw new Refusal('invalid', {
      code: 'would_end',
      path: 'environment.state',
      message: 'The file would end the environment and destroy all its grains, which has no preview.',
    });
  }
  const repository = await context.db.prisma.repository.findFirst({
    where: { files: { some: { environmentId } } },
  });
  const home = repository
    ? await sourcesHome(context.catalog, space, homeOf(repository), settings)
    : undefined;
  return submitOperation(context, space, environmentId, {
    actor: actorOf(caller),
    request: {
      kind: 'preview',
      target: { type: 'file', text, home },
      references: settings.references,
      inputs: {},
      grains: [],
      isFromMember: false,
    },
  });
}

export interface FilePreview {
  operation: OperationView & { steps: StepView[] };
  environmentName: string;
  /** By a grain's path: the commit of its last deploy before the preview, and the one that the preview ran from. */
  commits: Record<'before' | 'after', Map<string, string | null>>;
}

export async function readFilePreview(
  context: ServerContext,
  environmentId: string,
  id: string,
  showsDiffs: boolean,
): Promise<FilePreview> {
  const operation = await readOperation(context, environmentId, id, { diffs: showsDiffs, outputs: false });
  if (operation.kind !== 'preview') throw operationNotFound(id);
  const deployed = { tookEffect: true, step: { operation: { serial: { lt: operation.serial } } } };
  const { name, runs } = await context.db.prisma.environment.findUniqueOrThrow({
    where: { id: environmentId },
    select: {
      name: true,
      runs: {
        where: { OR: [{ operationId: id }, deployed] },
        select: { operationId: true, grainPath: true, commit: true },
        orderBy: { serial: 'asc' },
      },
    },
  });
  const commitsOf = (isOwn: boolean): Map<string, string | null> =>
    new Map(
      runs.filter((run) => (run.operationId === id) === isOwn).map((run) => [run.grainPath, run.commit]),
    );
  return { operation, environmentName: name, commits: { before: commitsOf(false), after: commitsOf(true) } };
}
