import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { quote } from '../launch/curl.ts';
import { AddButton } from '../records/add-button.tsx';
import { AllowanceFields, describeAllowance, readAllowance } from '../records/allowance.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { PagedList, usePagedList } from '../records/paged-list.tsx';
import { ShownOnce } from '../records/shown-once.tsx';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { AgentCard } from './agent-card.tsx';
import { pathToRuns } from './runs.tsx';

const AGENTS = '/api/settings/agents';

export function AccountAgentsPage(): ReactNode {
  const list = usePagedList(['account agents'], (query) => api().GET(AGENTS, { params: { query } }), 5000);
  return (
    <>
      <PageHead
        title="Agents"
        about="An agent runs grains on its own machine. It dials out to this server, and needs only its token."
      >
        <Link className="button" to={pathToRuns('')}>
          All runs
        </Link>
        <AddButton
          noun="agent"
          action={(values) =>
            unwrap(api().POST(AGENTS, { body: { name: values.name ?? '', ...readAllowance(values) } }))
          }
          showResult={showCommand}
        >
          <TextField label="Name" name="name" required hint="What blueprints call it in spec.agent.name." />
          <AllowanceFields />
        </AddButton>
      </PageHead>
      <PagedList
        list={list}
        noun="agents"
        empty={
          <Empty icon={Server} title="No agents yet">
            <p>Nothing can run until you add one.</p>
          </Empty>
        }
      >
        {(agents) =>
          agents.map((agent) => (
            <AgentCard key={agent.name} agent={agent}>
              <Controls agent={agent} />
            </AgentCard>
          ))
        }
      </PagedList>
    </>
  );
}

function showCommand({ name, token }: Schemas['AgentToken']): ReactNode {
  return (
    <>
      <p>Run this on the machine of {name}, where Grainyard is installed.</p>
      <ShownOnce
        noun="command"
        text={`GRAINYARD_AGENT_TOKEN=${quote(token)} grainyard agent --server ${quote(location.origin)}`}
      />
    </>
  );
}

function Controls({ agent }: { agent: Schemas['AccountAgent'] }): ReactNode {
  const { name, has_token: hasToken } = agent;
  const params = { path: { name } };
  return (
    <div className="run-bar row tight">
      <p className="muted small grow">
        Serves: {describeAllowance(agent)} · {hasToken ? 'It has a token.' : 'It has no token.'}
      </p>
      <EditButton
        item={agent}
        label="Edit spaces"
        title={`Spaces that may use ${name}`}
        save={({ values }) => api().PUT(`${AGENTS}/{name}`, { params, body: readAllowance(values) })}
      >
        {(opened) => <AllowanceFields initial={opened} />}
      </EditButton>
      <DialogButton
        verb="New token"
        look="borderless"
        title={`A new token for ${name}`}
        action={() => unwrap(api().POST(`${AGENTS}/{name}/token`, { params }))}
        showResult={showCommand}
      >
        <p>
          {hasToken
            ? 'Processes with the old token finish their runs, and then exit.'
            : 'With a token, a process on another machine can take its runs.'}
        </p>
      </DialogButton>
      {hasToken && (
        <DialogButton
          verb="Revoke token"
          look="borderless"
          destroys
          title={`Revoke the token of ${name}?`}
          action={() => api().DELETE(`${AGENTS}/{name}/token`, { params })}
        >
          <p>Processes that use it are refused at once, and their runs are interrupted.</p>
        </DialogButton>
      )}
      {agent.processes.length === 0 && (
        <DialogButton
          verb="Delete"
          look="borderless"
          destroys
          title={`Delete ${name}?`}
          action={() => api().DELETE(`${AGENTS}/{name}`, { params })}
        >
          <p>Spaces that may use it: {describeAllowance(agent)}.</p>
          <p>
            Its waiting runs keep waiting. New runs that name it go to their space's fallback agent, or are
            refused.
          </p>
        </DialogButton>
      )}
    </div>
  );
}
