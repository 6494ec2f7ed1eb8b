import type { Keyring } from '../access/keyring.ts';
import type { Queries } from '../db/database.ts';
import { unseal } from '../environments/model/sealed.ts';
import type { PendingEvent } from '../environments/store/outbox.ts';
import { viewOutputs } from '../environments/views/environment.ts';
import { readDetails } from './details.ts';
import {
  type EnvironmentEvent,
  type EnvironmentNotice,
  type Snapshot,
  webhookEventOf,
  webhookEventOfRun,
} from './notices.ts';
import { lockSubscribers, queueNotice } from './queue.ts';

/** Turns one of the outbox's events into deliveries. */
export async function queueDeliveries(tx: Queries, keyring: Keyring, row: PendingEvent): Promise<void> {
  const { environmentId, spaceId, at } = row;
  const event = row.isRun ? webhookEventOfRun(row.event) : webhookEventOf(row.event);
  if (!event) return;
  const subscribers = await lockSubscribers(tx, spaceId, event, at);
  if (subscribers.length === 0) return;
  const { details, approvals } = await readDetails(tx, event, row);
  const notice = { ...noticeOf(keyring, event, row), details };
  await queueNotice(tx, keyring, subscribers, { notice, involved: { environmentId, approvals }, at });
}

function noticeOf(keyring: Keyring, event: EnvironmentEvent, row: PendingEvent): EnvironmentNotice {
  const { environmentId: id, name, blueprintName, ownerEmail, automation, space, isRun, event: cause } = row;
  const { requester = ownerEmail, status, awaiting } = row.context;
  const outputs = viewOutputs(keyring, unseal(keyring, 'declarations', row.declarations).outputs, row);
  // An environment that needs no agent is already active when its launch commits.
  const state: Pick<Snapshot, 'status' | 'awaiting' | 'outputs'> =
    event === 'EnvironmentLaunched' || event === 'WorkflowStarted'
      ? { status: 'launching', awaiting: false, outputs: [] }
      : { status, awaiting, outputs: outputs.map(({ name, value, kind }) => ({ name, value, kind })) };
  return {
    drift:
      cause.type === 'drift'
        ? { grainPath: cause.path, at: row.at.toISOString(), collaborators: row.collaborators }
        : undefined,
    event,
    space,
    actor: requester,
    environment: { id, name, blueprintName, ownerEmail, automation, isRun, ...state },
  };
}
