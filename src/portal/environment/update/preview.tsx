import type { ReactNode } from 'react';
import type { Environment, OperationDetail } from '../../../client/index.ts';
import { Notice, Problems } from '../../ui/notice.tsx';
import { flatten } from '../grains.ts';
import { EffectSummary, GrainChanges } from '../operations/grain-changes.tsx';
import { RequestFacts } from '../operations/request-facts.tsx';

/** What a review is about. The Update dialog and the environment's page show the same. */
export function Preview({
  environment,
  operation,
}: {
  environment: Environment;
  operation: OperationDetail;
}): ReactNode {
  const { status, errors, grains, options } = operation;
  const isReady = status === 'awaiting';
  const unknown = grains.filter(({ action }) => action === 'unknown').map(({ path }) => path);
  const present = flatten(environment.details.state.grains);
  const mayDestroyMore = options.allow_removal === true && present.some(({ path }) => unknown.includes(path));
  return (
    <>
      <RequestFacts operation={operation} />
      {isReady && <EffectSummary grains={grains} />}
      <Problems tone="bad" problems={errors} />
      {isReady && errors.length > 0 && (
        <Notice tone="warn">
          The preview failed, so it may not show everything. A dry run can fail where a deploy would not.
        </Notice>
      )}
      {isReady && unknown.length > 0 && (
        <Notice tone="warn">
          What the update does to {unknown.join(', ')} is not known until it is applied.
          {mayDestroyMore && ' It may destroy a grain whose condition turns out false.'}
        </Notice>
      )}
      <div className="inset">
        <GrainChanges environment={environment} operation={operation} isPreview />
      </div>
    </>
  );
}
