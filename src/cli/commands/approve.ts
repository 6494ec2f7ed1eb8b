import { Refusal } from '../../problem.ts';
import { decide, isReview, listPending } from '../progress/approvals.ts';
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
    // One denial withdraws the grain's other approvals.
    const chosen = deny ? new Map(pending.map((approval) => [approval.grain, approval])).values() : pending;
    for (const approval of chosen) {
      await decide(target, approval, { decision: deny ? 'deny' : 'approve', comment });
      const subject = isReview(approval) ? 'the update' : `"${approval.name}" of ${approval.grain}`;
      aside.say(plainLine(`${deny ? 'Denied' : 'Approved'} ${subject}.`));
    }
    return deny ? undefined : pending[0]?.operation_id;
  });
