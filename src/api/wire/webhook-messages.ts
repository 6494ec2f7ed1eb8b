import { hasEnded } from '../../environments/status.ts';
import { asText } from '../../json-text.ts';
import { VERSION } from '../../version.ts';
import type { Notice, Snapshot } from '../../webhooks/notices.ts';
import type { Message } from '../../webhooks/post.ts';
import { COMPUTED_STATUS } from './environments.ts';

/** Torque's envelope and headers. */
export function composeMessage(notice: Notice, token?: string): Message {
  const { event, actor } = notice;
  return {
    headers: {
      'Content-Type': 'application/json',
      'User-Agent': `Grainyard/${VERSION}`,
      'X-Torque-EventType': event,
      ...(token !== undefined && { 'X-Torque-Token': token }),
    },
    body: JSON.stringify({
      EventType: event,
      Token: token ?? null,
      EventData: presentData(notice),
      UserEmail: actor,
    }),
  };
}

function presentData(notice: Notice): object {
  const { space } = notice;
  if (notice.event === 'Ping') return { SpaceName: space };
  if (notice.event === 'AgentDisconnected')
    return { EventType: notice.event, SpaceName: space, AgentName: notice.agent.name };
  const { environment, drift, endsAt } = notice;
  if (!drift) return { ...presentSnapshot(environment, space), scheduled_end_time: endsAt };
  return {
    EventType: notice.event,
    SpaceName: space,
    EnvironmentId: environment.id,
    EnvironmentName: environment.name,
    BlueprintName: environment.blueprintName,
    OwnerName: environment.ownerEmail,
    OwnerEmail: environment.ownerEmail,
    CollaboratorsDetails: drift.collaborators.map((email) => ({ Name: email, Email: email })),
    GrainPath: drift.grainPath,
    StartTime: drift.at,
  };
}

function presentSnapshot(environment: Snapshot, space: string): object {
  const { id, name, automation, blueprintName, status } = environment;
  return {
    id,
    Owner: environment.ownerEmail,
    definition: {
      metadata: {
        name,
        space_name: space,
        automation,
        blueprint: blueprintName,
        blueprint_name: blueprintName,
      },
    },
    state: {
      current_state: hasEnded(status) ? 'inactive' : 'active',
      outputs: environment.outputs.map(({ name, value, kind }) => ({
        name,
        value: asText(value),
        kind: kind ?? null,
      })),
    },
    computed_status: environment.awaiting ? 'Awaiting' : COMPUTED_STATUS[status],
    workflow_name: environment.isRun ? blueprintName : null,
  };
}
