import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { type Schemas, unwrap } from '../../../client/index.ts';
import { type Edits, findLosses, requestInputs } from '../../inputs/edits.ts';
import { InputFields } from '../../inputs/input-fields.tsx';
import { ReferenceFields } from '../../inputs/reference-fields.tsx';
import { type ReferenceChoices, requestReferences } from '../../inputs/references.ts';
import { api } from '../../session/session.ts';
import { pathTo } from '../../shell/paths.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/field.tsx';
import { problemsOf } from '../../ui/problems.ts';
import type { OnceHeaders } from '../../ui/use-submit.tsx';
import { type Resource, useEnvironmentRef, useResources } from '../queries.ts';

interface Props {
  attachment: Schemas['AttachedWorkflow'];
  onClose: () => void;
}

export function RunDialog({ attachment, onClose }: Props): ReactNode {
  const {
    blueprint_name,
    blueprint_store: repository_name,
    scope,
    inputs,
    env_references: declared,
  } = attachment;
  const { space, id } = useEnvironmentRef();
  const navigate = useNavigate();
  const hasSaved =
    inputs.some(({ value }) => value !== null) || Object.keys(attachment.env_references_values).length > 0;
  // Saved values are never copied into the fields: the server keeps their secrets, and knows who gave each.
  const [usesSaved, setUsesSaved] = useState(hasSaved && scope === 'env');
  const [edits, setEdits] = useState<Edits>(new Map());
  const [choices, setChoices] = useState<ReferenceChoices>();
  const [resource, setResource] = useState<Resource>();
  const fields = inputs.map((input) => ({ input }));

  async function runAsSaved(): Promise<string[]> {
    const params = { path: { space, id }, query: { workflow_name: blueprint_name, repository_name } };
    return (await unwrap(api().PUT('/api/spaces/{space}/environments/{id}/workflows', { params }))).ids;
  }
  async function runAsEntered(headers: OnceHeaders): Promise<string[]> {
    const body = {
      ...{
        blueprint_name,
        repository_name,
        ...requestInputs(fields, edits),
        ...requestReferences(declared, choices),
      },
      entity_metadata: {
        type: scope,
        environment_id: id,
        grain_path: resource?.grain_path,
        resource_id: resource?.resource_name,
      },
    };
    const params = { path: { space } };
    return [(await unwrap(api().POST('/api/spaces/{space}/environments', { params, headers, body }))).id];
  }
  return (
    <FormDialog
      title={`Run ${attachment.display_name}?`}
      verb="Run"
      isIncomplete={!usesSaved && findLosses(fields, edits).length > 0}
      action={(_values, { headers }) => (usesSaved ? runAsSaved() : runAsEntered(headers))}
      onDone={([run, ...more]) => {
        if (run && more.length === 0) void navigate(pathTo(space, 'environments', run));
      }}
      onClose={onClose}
    >
      <p>{attachment.description ?? 'It runs once, with your rights.'}</p>
      {hasSaved && (
        <label className="choice">
          <input
            type="checkbox"
            checked={usesSaved}
            onChange={({ target }) => setUsesSaved(target.checked)}
          />{' '}
          Use the saved inputs
          {scope === 'env_resource' && ', and run on every matching resource'}
        </label>
      )}
      {!usesSaved && (
        <>
          {scope === 'env_resource' && (
            <ResourceField types={attachment.resource_types} value={resource} onChange={setResource} />
          )}
          <ReferenceFields {...{ declared, choices }} problems={[]} onChange={setChoices} />
          <InputFields {...{ fields, edits }} onChange={setEdits} />
        </>
      )}
    </FormDialog>
  );
}

interface FieldProps {
  types: string[];
  value: Resource | undefined;
  onChange: (resource: Resource | undefined) => void;
}

function ResourceField({ types, value, onChange }: FieldProps): ReactNode {
  const { data, error } = useResources();
  const resources = data?.filter(({ resource_type }) => types.includes(resource_type));
  const describe = ({ resource_name, grain_path }: Resource): string => `${resource_name} in ${grain_path}`;
  return (
    <Field
      label="Resource"
      note={types.join(', ')}
      hint={resources?.length === 0 && 'The environment has no such resource.'}
      problem={problemsOf(error)[0]}
    >
      {(control) => (
        <select
          {...control}
          required
          value={value ? describe(value) : ''}
          onChange={({ target }) => onChange(resources?.[target.selectedIndex - 1])}
        >
          <option value="">Choose a resource</option>
          {resources?.map(describe).map((label) => (
            <option key={label} value={label}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
