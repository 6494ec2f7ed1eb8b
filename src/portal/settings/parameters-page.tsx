import { SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAccess } from '../session/use-access.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Table } from '../ui/table.tsx';
import { AddParameter, ChangeParameter } from './parameter-dialogs.tsx';
import { useParameters } from './queries.ts';
import { useLevel } from './use-level.tsx';

export function ParametersPage(): ReactNode {
  const { isSpaceAdmin } = useAccess();
  const [level, levelSwitch] = useLevel();
  const parameters = useParameters(level);
  return (
    <>
      <PageHead
        title="Parameters"
        about={
          <>
            Values that blueprints read as <code>{'{{ .params.NAME }}'}</code>.
          </>
        }
      >
        {levelSwitch}
        {isSpaceAdmin && <AddParameter level={level} />}
      </PageHead>
      <Loaded query={parameters}>
        {(list) => (
          <div className="card">
            {list.length === 0 ? (
              <Empty icon={SlidersHorizontal} title="No parameters yet">
                <p>Keep shared settings and secrets here, out of git.</p>
              </Empty>
            ) : (
              <Table label="Parameters" columns={['Name', 'Value', 'Description', 'Actions']}>
                {list.map((parameter) => (
                  <tr key={parameter.name}>
                    <th scope="row">{parameter.name}</th>
                    <td className="wraps">
                      {parameter.sensitive ? (
                        <span className="tag">secret</span>
                      ) : (
                        <code>{parameter.value}</code>
                      )}
                    </td>
                    <td className="muted wraps">{parameter.description}</td>
                    <td className="actions">
                      {isSpaceAdmin && <ChangeParameter level={level} parameter={parameter} />}
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
