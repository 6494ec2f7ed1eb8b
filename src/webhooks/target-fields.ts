import { Refusal } from '../problem.ts';
import type { TargetType } from './send.ts';

/** Where a webhook's messages go, as its admin gives it. */
export interface TargetFields {
  type: TargetType;
  url?: string;
  token?: string;
  recipients: string[];
  notifiesInvolved: boolean;
}

/** Refuses a field that the type would ignore, and a target that would reach nobody. */
export function checkTarget(target: Omit<TargetFields, 'recipients'> & { recipients?: string[] }): void {
  const { type, url, token, recipients, notifiesInvolved } = target;
  const isEmail = type === 'Email';
  const [unused] =
    Object.entries({
      web_hook: isEmail && url !== undefined,
      token: type !== 'GenericWebhook' && token !== undefined,
      recipients: !isEmail && (recipients ?? []).length > 0,
      notify_involved: !isEmail && notifiesInvolved,
    }).find(([, isGiven]) => isGiven) ?? [];
  if (unused) {
    throw new Refusal('invalid', {
      code: 'target_field_unused',
      path: `target.${unused}`,
      message: `A target of the type ${type} has no "${unused}".`,
      hint: 'Remove the field, or check "target.type".',
    });
  }
  // A list shows only the origin, which a client may send back.
  if ((type === 'Slack' || type === 'Teams') && url !== undefined && url === new URL(url).origin) {
    throw new Refusal('invalid', {
      code: 'target_url_incomplete',
      path: 'target.web_hook',
      message: `${url} is only the start of a webhook's URL.`,
      hint: `Give the whole URL, as ${type} shows it.`,
    });
  }
  if (isEmail && recipients?.length === 0 && !notifiesInvolved) {
    throw new Refusal('invalid', {
      code: 'recipients_required',
      path: 'target.recipients',
      message: 'Nobody would get these emails.',
      hint: 'Name a recipient, or notify the people involved.',
    });
  }
}
