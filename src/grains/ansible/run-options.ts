import { isPartial, type RunOptions } from '../../protocol/api.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';

/** Each value is joined to its option, so that it can be no word of its own. */
export function argumentsFor({ limit, tags, skipTags, verbosity }: RunOptions = {}): string[] {
  return [
    ...(limit === undefined ? [] : [`--limit=${limit}`]),
    ...(tags ? [`--tags=${tags.join(',')}`] : []),
    ...(skipTags ? [`--skip-tags=${skipTags.join(',')}`] : []),
    ...(verbosity ? [`-${'v'.repeat(verbosity)}`] : []),
  ];
}

/** An operation's limit is for all of its grains, so a grain that has none of those hosts has not failed. */
export function withOptions(outcome: Outcome, { options }: Run): Outcome {
  if (!isPartial(options)) return outcome;
  const isLeftOut = options?.limit !== undefined && outcome.error?.code === 'no_hosts_matched';
  return {
    ...outcome,
    isPartial: true,
    isLeftOut,
    ...(isLeftOut && {
      error: undefined,
      changedNothing: true,
      note: 'None of its hosts is within the limit.',
    }),
  };
}
