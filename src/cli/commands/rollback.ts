import { findEarlierRevision } from '../operations/earlier-revision.ts';
import { operate, submit } from '../operations/operate.ts';
import { withEnvironment } from '../session/open.ts';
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
