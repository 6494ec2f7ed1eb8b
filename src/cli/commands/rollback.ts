import { unwrap } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import { operate, submit } from '../operations/operate.ts';
import { withEnvironment } from '../session/open.ts';
import type { Target } from '../session/session.ts';
import { aside } from '../terminal/screen.ts';
import type { Action } from './options.ts';
import { readWholeNumber } from './values.ts';

export const act: Action = async ([idOrName = '', given], options) => {
  const chosen = given === undefined ? undefined : readWholeNumber('The revision', given);
  return withEnvironment(idOrName, options, 'execute', (target) =>
    operate(target, options, async () => {
      const revision = chosen ?? (await findEarlierRevision(target));
      const { review, allowRemoval } = options;
      aside.say(`Going back to revision ${String(revision)}.`);
      return submit(target, { kind: 'update', revision, review, allow_removal: allowRemoval }, options);
    }),
  );
};

async function findEarlierRevision({ client, path }: Target): Promise<number> {
  const earlier = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/rollback', { params: { path } }),
  );
  if ('revision' in earlier) return earlier.revision;
  const { code, message } = earlier.reason;
  const hint = 'To choose one yourself, give its number. "grainyard history" lists them.';
  throw new Refusal('conflict', { code, message, hint });
}
