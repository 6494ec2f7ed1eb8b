import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { Card } from '../../ui/card.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { TextField } from '../../ui/field.tsx';
import { problemAt, refusal } from '../../ui/problems.ts';
import { useEnvironmentRef, useTabContext } from '../queries.ts';
import { Values } from '../values.tsx';
import { Collaborators } from './collaborators.tsx';
import { HostKeys } from './host-keys.tsx';
import { Labels } from './labels.tsx';
import { Connections, Publishing } from './sharing.tsx';
import { States } from './states.tsx';

export function DetailsTab(): ReactNode {
  const { environment } = useTabContext();
  return (
    <>
      <div className="columns even">
        <div className="stack">
          <About environment={environment} />
          <Card title="Tags">
            <Values
              values={environment.details.definition.tags.map(({ name, value }) => ({
                name,
                value,
                sensitive: false,
              }))}
            />
          </Card>
        </div>
        <div className="stack">
          <Labels environment={environment} />
          {!environment.entity_metadata && <Collaborators environment={environment} />}
          {!environment.is_workflow && <Publishing environment={environment} />}
        </div>
      </div>
      <Connections environment={environment} />
      <HostKeys />
      <States />
    </>
  );
}

function About({ environment }: { environment: Environment }): ReactNode {
  const path = useEnvironmentRef();
  const { definition, state } = environment.details;
  const { name, description, repository_name } = definition.metadata;
  const facts = {
    Name: name,
    Description: description,
    ID: environment.id,
    Repository: repository_name,
    'Launched by': environment.initiator.email,
  };
  async function rename(typed: string): Promise<void> {
    // A browser would read these as steps in the address.
    if (/^\.{0,2}$/.test(typed)) throw refusal(problemAt('name', 'A name cannot be blank, "." or "..".'));
    await api().PUT('/api/spaces/{space}/environments/{id}/update_v2/{name}/rename', {
      params: { path: { ...path, name: typed } },
    });
  }
  const tools = environment.permissions.own && state.current_state === 'active' && (
    <DialogButton
      verb="Rename"
      icon={Pencil}
      title={`Rename ${name}`}
      action={(values) => rename(values.name?.trim() ?? '')}
    >
      <TextField
        label="Name"
        name="name"
        required
        defaultValue={name}
        hint="Nothing is deployed again. The blueprint's templates keep the name from the launch."
      />
    </DialogButton>
  );
  return (
    <Card title="About" tools={tools}>
      <Values
        values={Object.entries(facts).flatMap(([name, value]) =>
          value ? { name, value, sensitive: false } : [],
        )}
      />
    </Card>
  );
}
