import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Schemas, unwrap } from '../../../client/index.ts';
import { useAccess } from '../../session/access.ts';
import { api } from '../../session/session.ts';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { Moment } from '../../ui/time.tsx';
import { useEnvironmentRef } from '../queries.ts';
import { saveFile } from '../save-file.ts';
import { PagedCard } from './paged-card.tsx';

export function States(): ReactNode {
  const { isSpaceAdmin } = useAccess();
  const path = useEnvironmentRef();
  async function download({ grain, run, recovery }: Schemas['StateList']['states'][number]): Promise<void> {
    const params = { path: { ...path, run }, query: { recovery } };
    const state = await unwrap(
      api().GET('/api/spaces/{space}/environments/{id}/runs/{run}/state', { params, parseAs: 'blob' }),
    );
    saveFile(`${grain}-${run}${recovery ? '-rescued' : ''}.tfstate`, state);
  }
  return (
    <PagedCard
      title="Stored states"
      columns={['Grain', 'Saved', 'Actions']}
      empty="No grain has stored a Terraform state here."
      read={async (query) =>
        (await unwrap(api().GET('/api/spaces/{space}/environments/{id}/states', { params: { path, query } })))
          .states
      }
    >
      {(state) => (
        <tr key={`${state.run} ${String(state.recovery)}`}>
          <th scope="row">
            {state.grain} {state.current && <span className="tag">current</span>}{' '}
            {state.recovery && <span className="tag">rescued</span>}
          </th>
          <td className="muted">
            <Moment time={state.saved_at} />
          </td>
          <td>
            {isSpaceAdmin && (
              <DialogButton
                verb="Download"
                icon={Download}
                title={`Download this state of ${state.grain}?`}
                action={() => download(state)}
              >
                <p>A state holds secrets, and nothing in it is masked.</p>
              </DialogButton>
            )}
          </td>
        </tr>
      )}
    </PagedCard>
  );
}
