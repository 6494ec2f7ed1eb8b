import { Refusal } from '../../problem.ts';
import { type Approval, decide, isReview, listPending } from '../progress/approvals.ts';
import { changeEnvironment } from '../progress/change.ts';
import { aside } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import type { Action } from './options.ts';

export const act: Action = ([idOrName = '', grain], options) =>
  changeEnvironment(idOrName, options, async (target) => {
    const { deny, comment } = options;
    const pending = (await listPending(target)).filter(
      (approval) => approval.grain === (grain ?? approval.grain),
    );
    if (pending.length === 0) {
      const message = `${grain === undefined ? 'The environment' : `The grain "${grain}"`} awaits no approval.`;
      throw new Refusal('conflict', { code: 'approval_not_found', message });
    }
    for (const approval of pending) {
      // One denial withdraws the other approvals of its grain or its request.
      if (deny && !(await listPending(target)).some(({ id }) => id === approval.id)) continue;
      await decide(target, approval, { decision: deny ? 'deny' : 'approve', comment });
      aside.say(plainLine(`${deny ? 'Denied' : 'Approved'} ${nameSubject(approval)}.`));
    }
    return deny ? undefined : pending.find(({ operation_id: id }) => id !== '')?.operation_id;
  });

function nameSubject(approval: Approval): string {
  if (approval.policy) return `what the policy "${approval.policy}" held back`;
  return isReview(approval) ? 'the update' : `"${approval.name}" of ${approval.grain}`;
}
