import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../../client/index.ts';
import { findLosses, withKeptValues } from '../../inputs/edits.ts';
import { ReferenceFields } from '../../inputs/reference-fields.tsx';
import { requestReferences } from '../../inputs/references.ts';
import { api } from '../../session/session.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { requestSettings, SettingsFields, UNCHANGED } from '../../workflows/settings-fields.tsx';
import { useEnvironmentRef } from '../queries.ts';
import { MASK } from '../values.tsx';

interface Props {
  attachment: Schemas['AttachedWorkflow'];
  onClose: () => void;
}

export function SettingsDialog({ attachment, onClose }: Props): ReactNode {
  const { blueprint_name: name, blueprint_store, inputs, overridden_crons, default_crons } = attachment;
  const params = { path: { ...useEnvironmentRef(), name }, query: { repository_name: blueprint_store } };
  const [draft, setDraft] = useState(UNCHANGED);
  const declared = attachment.env_references;
  const saved = inputs.flatMap(({ name, value }) =>
    value === null ? [] : { name, value, sensitive: value === MASK },
  );
  const fields = withKeptValues(inputs, saved);
  const body = { ...requestSettings(fields, draft), ...requestReferences(declared, draft.references) };
  return (
    <FormDialog
      title={`Edit ${attachment.display_name} for this environment`}
      verb="Save"
      isIncomplete={findLosses(fields, draft.edits).length > 0}
      action={() =>
        api().PATCH('/api/spaces/{space}/environments/{id}/workflows_v2/{name}', { params, body })
      }
      onClose={onClose}
    >
      <ReferenceFields
        declared={declared}
        choices={draft.references ?? new Map(Object.entries(attachment.env_references_values))}
        problems={[]}
        onChange={(references) => setDraft({ ...draft, references })}
      />
      <SettingsFields
        {...{ fields, draft }}
        fixedCrons={attachment.fixed_crons}
        crons={overridden_crons.length > 0 ? overridden_crons : default_crons}
        isScheduled={attachment.enabled}
        onChange={setDraft}
      />
    </FormDialog>
  );
}
