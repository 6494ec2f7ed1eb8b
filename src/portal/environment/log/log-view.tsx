import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { type Run, type RunRef, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { count } from '../../ui/count.ts';
import { Failure } from '../../ui/notice.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { isOpen } from '../grains.ts';
import { useEnvironmentRef } from '../queries.ts';
import { visibleText } from './lines.ts';
import { saveFile } from '../save-file.ts';
import { LogLines } from './log-lines.tsx';
import { useLog } from './use-log.ts';

export function LogView({ run }: { run: Run }): ReactNode {
  const path = { ...useEnvironmentRef(), run: run.id };
  const log = useLog(run.id, isOpen(run));
  const [search, setSearch] = useState('');
  const wanted = useDeferredValue(search).toLowerCase();
  const found = useMemo(
    () =>
      wanted
        ? [...log.lines.keys()].filter((index) =>
            visibleText(log.lines[index] ?? '')
              .toLowerCase()
              .includes(wanted),
          )
        : undefined,
    [log, wanted],
  );
  const download = useMutation({ mutationFn: () => save(path, `${run.grain}-${run.phase}.log`) });
  const total = count(log.lines.length, 'line');
  return (
    <>
      <Failure error={log.error ?? download.error} />
      <LogLines
        key={wanted}
        lines={log.lines}
        only={found}
        placeholder={found ? 'No line matches.' : log.isWhole ? 'The log is empty.' : 'Waiting for output…'}
      />
      <div className="row log-foot">
        <SearchBox label="Filter lines" value={search} onChange={setSearch} />
        <span className="muted small grow">{found ? `${found.length} of ${total}` : total}</span>
        <button className="button borderless" onClick={() => download.mutate()}>
          <Download /> Download
        </button>
      </div>
    </>
  );
}

async function save(path: RunRef, name: string): Promise<void> {
  const log = await unwrap(
    api().GET('/api/spaces/{space}/environments/{id}/runs/{run}/log', { params: { path }, parseAs: 'blob' }),
  );
  saveFile(name, log);
}
