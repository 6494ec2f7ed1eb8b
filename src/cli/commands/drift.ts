import { unwrap } from '../../client/index.ts';
import { formatSchedule } from '../operations/drift.ts';
import { operate, submit } from '../operations/operate.ts';
import { withEnvironment } from '../session/open.ts';
import { out, printJson } from '../terminal/screen.ts';
import { type Action, EXIT } from './options.ts';
import { refuseFlags } from './values.ts';

export const act: Action = async ([idOrName = '', ...grains], options) => {
  const { schedule: cron, timezone, limit, tags, skipTags } = options;
  if (typeof cron !== 'string') refuseFlags({ '--timezone': timezone }, 'needs --schedule');
  if (cron === undefined) {
    const request = { kind: 'drift_check', grains: grains.length > 0 ? grains : undefined } as const;
    return withEnvironment(idOrName, options, 'execute', (target) =>
      operate(target, options, () => submit(target, request, options)),
    );
  }

  refuseFlags(
    { 'A grain': grains[0], '--limit': limit, '--tags': tags, '--skip-tags': skipTags },
    'cannot narrow a schedule, which checks everything',
  );
  const body = { cron: cron === false ? null : cron, timezone };
  const schedule = await withEnvironment(idOrName, options, 'read', ({ client, path }) =>
    unwrap(client.PUT('/api/spaces/{space}/environments/{id}/drift_schedule', { params: { path }, body })),
  );
  if (options.json) printJson(schedule);
  else if (schedule.cron === null) out.say('It is not checked for drift on a schedule.');
  else out.say(`It is checked for drift at ${formatSchedule(schedule)}.`);
  return EXIT.ok;
};
