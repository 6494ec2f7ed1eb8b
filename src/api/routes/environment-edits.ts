import { z } from 'zod';
import { changeCollaborators, changeLabels, renameEnvironment } from '../../environments/commands/edit.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import { MOST_LABELS } from '../../environments/store/labels.ts';
import { withEnvironment } from '../../environments/store/lock.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { done, emptiable, flag, malformed, name, text, versionHeaders } from '../wire/fields.ts';
import { email } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Environments'];
const MOST_COLLABORATORS = 200;

const labels = z.array(z.object({ key: name, value: emptiable(text(1000).optional()) })).max(MOST_LABELS);

const labelChanges = z
  .object({
    added_labels: labels.nullish(),
    removed_labels: labels.nullish().describe('A key without a value removes each label with that key.'),
  })
  .meta({ id: 'LabelChanges', examples: [{ added_labels: [{ key: 'team', value: 'payments' }] }] });

const collaboratorChanges = z
  .object({
    // Torque's Terraform provider sends null for a list that has become empty.
    collaborators_emails: z
      .array(email)
      .max(MOST_COLLABORATORS)
      .nullish()
      .describe('Replaces the list. Null empties it.'),
    read_only_emails: z
      .array(email)
      .max(MOST_COLLABORATORS)
      .optional()
      .describe('Replaces the list of those who may look, and not operate.'),
    all_space_members: flag.optional(),
  })
  .meta({ id: 'CollaboratorChanges', examples: [{ collaborators_emails: ['dev@example.com'] }] });

export function environmentEditRoutes(api: Api, context: DatabaseContext): void {
  api.put(
    `${ENVIRONMENT}/update_v2/:name/rename`,
    {
      config: { permission: 'owner' },
      schema: {
        operationId: 'renameEnvironment',
        summary: 'Rename an environment',
        description: 'Templates go on reading the name that it was launched with.',
        tags,
        params: inEnvironment.extend({ name: name.describe('The new name.') }),
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params, caller }) => {
      await withEnvironment(context, params.id, (locked) =>
        renameEnvironment(locked, params.name, caller.email),
      );
      return {};
    },
  );

  api.put(
    `${ENVIRONMENT}/labels`,
    {
      config: { permission: 'operator' },
      schema: {
        operationId: 'changeLabels',
        summary: "Add and remove an environment's labels",
        tags,
        params: inEnvironment,
        body: labelChanges,
        response: { 200: done, ...errorReplies(404, 422) },
      },
    },
    async ({ params, body: { added_labels, removed_labels }, caller }) => {
      if (added_labels === undefined && removed_labels === undefined)
        throw malformed('body', 'Give "added_labels" or "removed_labels".');
      const added = (added_labels ?? []).map(({ key, value = '' }) => ({ key, value }));
      await withEnvironment(context, params.id, (locked) =>
        changeLabels(locked, { added, removed: removed_labels ?? [] }, caller.email),
      );
      return {};
    },
  );

  api.put(
    `${ENVIRONMENT}/collaborators`,
    {
      config: { permission: 'owner' },
      schema: {
        operationId: 'changeCollaborators',
        summary: "Set an environment's collaborators",
        tags,
        params: inEnvironment,
        headers: versionHeaders,
        body: collaboratorChanges,
        response: { 200: done, ...errorReplies(404, 412) },
      },
    },
    async ({
      params,
      body: { collaborators_emails: given, read_only_emails: readOnly, all_space_members },
      headers,
      caller,
    }) => {
      if (given === undefined && readOnly === undefined && all_space_members === undefined)
        throw malformed('body', 'Give "collaborators_emails", "read_only_emails" or "all_space_members".');
      const changes = {
        emails: given === null ? [] : given,
        readOnly,
        allSpaceMembers: all_space_members,
        version: headers['if-match'],
      };
      await withEnvironment(context, params.id, (locked) =>
        changeCollaborators(locked, changes, actorOf(caller)),
      );
      return {};
    },
  );
}
