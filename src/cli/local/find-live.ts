import { ApiError } from '../../client/index.ts';
import type { Options } from '../commands/options.ts';
import { readEnvironment } from '../progress/outcome.ts';
import type { Installation } from '../session/session.ts';
import { listInstallations, openInstallation } from './installations.ts';
import { listRecords, readRecord, removeRecord, type RunRecord } from './records.ts';

export interface Live {
  installation: Installation;
  record: RunRecord;
}

/** The environment that `run` launched from this file under this --name, unless it is ending. The caller closes it. */
export async function findLive(file: string, options: Options): Promise<Live | undefined> {
  for (const directory of await listInstallations(options)) {
    for (const { space, record } of await listRecords(directory)) {
      if (record.file !== file || record.name !== options.name || record.isTemporary) continue;
      const [opened] = await openInstallation(directory, options, 'execute');
      if (!opened) continue;
      const live = { installation: { ...opened, space }, record };
      let isFound = false;
      try {
        isFound = await isUp(live);
        if (isFound) return live;
      } finally {
        if (!isFound) await opened.close();
      }
    }
  }
  return undefined;
}

/** Drops the record of one that has ended, so that no later run starts its installation to find that out. */
async function isUp({ installation, record }: Live): Promise<boolean> {
  const { client, space } = installation;
  const environment = await readEnvironment({ client, path: { space, id: record.id } }).catch(
    (error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    },
  );
  if (environment?.details.state.current_state === 'active')
    return !environment.details.computed_status.startsWith('Terminating');
  if ((await readRecord(installation))?.id === record.id) await removeRecord(installation);
  return false;
}
