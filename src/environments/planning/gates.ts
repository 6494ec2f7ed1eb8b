import type { Renderer } from '../../blueprint/renderer.ts';
import type { SharedSpec } from '../../blueprint/shared-spec.ts';
import { createMasker } from '../../masking/masker.ts';
import { Refusal } from '../../problem.ts';

export interface ApprovalRequest {
  name: string;
  message?: string;
  users: string[];
  groups: string[];
  forbidsSelfApproval?: true;
  /** The plan run that it is about. */
  runId?: string;
  /** If a Rego policy asks for it: whose request it holds back. */
  askedBy?: string;
}

/** Whether a grain's `when` lets it run. Undefined while that depends on a grain that has yet to deploy. */
export function isWanted({ when }: SharedSpec, render: Renderer): boolean | undefined {
  if (when === undefined) return true;
  if (!render.knows(when)) return undefined;
  const answer = render.text(when).trim();
  if (/^(true|false)$/i.test(answer)) return answer.toLowerCase() === 'true';
  throw new Refusal('invalid', {
    code: 'invalid_condition',
    path: 'when',
    message: `"when" must give true or false, not ${JSON.stringify(createMasker(render.secrets()).text(answer).slice(0, 100))}.`,
    hint: 'Compare it: {% if .inputs.x == "yes" %}true{% else %}false{% endif %}',
  });
}

export function approvalsOf({ approvals }: SharedSpec, render: Renderer): ApprovalRequest[] {
  const show = (template: string): string => {
    const text = render.text(template);
    return createMasker(render.secrets()).text(text);
  };
  const names = (templates: string[]): string[] =>
    templates
      .flatMap((template) => show(template).split(','))
      .map((name) => name.trim().toLowerCase())
      .filter((name) => name !== '');

  return approvals.map(({ name, message, channels, 'self-approval': allowsSelf }) => ({
    ...(allowsSelf === false && { forbidsSelfApproval: true }),
    name: show(name),
    message: message === undefined ? undefined : show(message),
    users: names(channels.flatMap(({ users }) => users)),
    // Torque's account channels are named lists of approvers, which is what a group is.
    groups: names(channels.flatMap((channel) => [...channel.groups, ...channel.names])),
  }));
}
