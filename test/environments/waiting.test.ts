import { expect, test } from 'vitest';
import { explainWait } from '../../src/environments/views/waits.ts';

const run = { agent: 'east', needs: 'terraform', pinned: true, notBefore: null, awaitsStop: false };
const idle = { agent: 'east', draining: false, missingKinds: [], slots: 1, busy: 0 };
const toolless = { missingKinds: ['terraform'] };

test.each([
  [{}, [{}], undefined],
  [{}, [{ agent: 'west' }], 'agent_not_connected'],
  [{}, [{ draining: true }], 'agent_draining'],
  [{}, [toolless, { draining: true }], 'tool_missing'],
  [{ needs: null }, [toolless], undefined],
  [{}, [toolless, { busy: 1 }], 'slots_full'],
  [{}, [{}, { busy: 1 }], undefined],
  [{ pinned: false }, [{ busy: 1 }], 'fetching_source'],
  [{ notBefore: new Date(0) }, [{}], 'retry_back_off'],
  [{ notBefore: new Date(0) }, [], 'agent_not_connected'],
  [{ awaitsStop: true }, [{}], 'interrupted_run_stopping'],
])('a run %j with the processes %j waits for %s', (change, processes, code) => {
  const all = processes.map((each) => ({ ...idle, ...each }));
  expect(explainWait({ ...run, ...change }, all)?.code).toBe(code);
});
