import type { OperationDetail } from '../../client/index.ts';
import type { Options } from '../commands/options.ts';
import { readReferences } from '../commands/values.ts';
import { KIND_NAMES } from '../operations/format.ts';
import { cancel, followLocally } from '../operations/operate.ts';
import { readOperation } from '../operations/read.ts';
import { showResult } from '../operations/result.ts';
import { isInteractive, listPending } from '../progress/approvals.ts';
import { readEnvironment } from '../progress/outcome.ts';
import { commandFor, type Target } from '../session/session.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import type { Live } from './find-live.ts';
import type { Given } from './launch.ts';
import { addSupplies } from './supplies.ts';
import { updateLocally } from './update.ts';

/** Previews the working tree's edits on a live environment, and applies them. Gives the exit code. */
export async function rerun({ installation, record }: Live, given: Given, options: Options): Promise<number> {
  const { client, space, directory } = installation;
  const { root, file, inputs, supplies } = given;
  const target = { client, directory, path: { space, id: record.id } };
  const { name } = (await readEnvironment(target)).details.definition.metadata;
  aside.say(
    plainLine(`Updating the live environment ${name}. For a second environment, pass another --name.`),
  );
  await cancelAwaiting(target);
  await addSupplies(installation, supplies);

  const request = {
    kind: 'update',
    latest: true,
    review: true,
    allow_removal: options.allowRemoval,
    inputs,
    env_references_values: readReferences(options),
  } as const;
  const stores = [...new Map([...record.stores, ...supplies.stores])];
  const id = await updateLocally(target, request, options, { root, file, stores });
  const { operation, code } = await followLocally(target, id, {
    yes: options.yes,
    passesReview: (preview) => !isInteractive() || changesNothing(preview),
  });
  const result = await showResult(target, operation, options);
  aside.say(`\nTo end it: ${plainLine(commandFor('end', [record.id], options))}`);
  if (options.json) printJson({ ...result.environment, operation: result.operation });
  return code;
}

/** The approval is for files that the edits replace, and the update would wait behind it for ever. */
async function cancelAwaiting(target: Target): Promise<void> {
  const [approval] = await listPending(target);
  if (!approval) return;
  const { id, kind } = await readOperation(target, approval.operation_id);
  aside.say(`Cancelling the earlier ${KIND_NAMES[kind]}, which still awaits an approval.`);
  await cancel(target, id);
}

function changesNothing({ grains, errors }: OperationDetail): boolean {
  return errors.length === 0 && grains.every(({ action }) => action === 'none');
}
