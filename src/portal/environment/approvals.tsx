import type { ReactNode } from 'react';
import type { EnvironmentRef, Schemas } from '../../client/index.ts';
import { isBarred, mayDecide, useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { TextField } from '../ui/field.tsx';
import { Notice } from '../ui/notice.tsx';
import { isReview } from './operations/operations.ts';
import { type Snapshot, useEnvironmentRef } from './queries.ts';

type Approval = Schemas['Approval'];

/** Those of single grains and of Rego policies. The review of a whole update shows with its preview. */
export function Approvals({ environment, approvals }: Omit<Snapshot, 'operations'>): ReactNode {
  const access = useAccess();
  return approvals
    .filter((approval) => !isReview(approval))
    .map((approval) => (
      <Notice
        key={approval.id}
        tone="warn"
        actions={
          mayDecide(access, environment, approval) && (
            <>
              <Decide approval={approval} decision="deny" />
              {!isBarred(access, approval) && <Decide approval={approval} decision="approve" />}
            </>
          )
        }
      >
        <p>
          {approval.policy === null ? (
            <>
              <strong>{approval.grain}</strong> waits for the approval “{approval.name}”
            </>
          ) : (
            <>
              The policy <strong>{approval.policy}</strong> requires an approval
              {approval.grain && ` of the plan of ${approval.grain}`}
            </>
          )}{' '}
          from {nameDeciders(approval)}.
          {approval.barred_users &&
            ` It needs a second person, so ${approval.barred_users.join(' and ')} cannot approve it.`}
        </p>
        <Subject approval={approval} />
        {approval.run !== null && (
          <pre className="code" role="group" aria-label="Plan" tabIndex={0}>
            {approval.message}
          </pre>
        )}
      </Notice>
    ));
}

export function Decide({
  approval,
  decision,
}: {
  approval: Approval;
  decision: 'approve' | 'deny';
}): ReactNode {
  const path = { ...useEnvironmentRef(), approval: approval.id };
  const denies = decision === 'deny';
  const verb = denies ? 'Deny' : 'Approve';
  return (
    <DialogButton
      verb={verb}
      look={denies ? undefined : 'primary'}
      destroys={denies}
      title={`${verb} ${nameSubject(approval)}?`}
      action={({ comment = '' }) => decide(path, decision, comment || undefined)}
    >
      <Subject approval={approval} />
      <TextField label="Comment" note="Optional" name="comment" />
    </DialogButton>
  );
}

export function nameSubject({ grain, name, policy }: Approval): string {
  if (policy !== null) return `the request held by “${policy}”`;
  return grain ? `“${name}” for ${grain}` : 'the update';
}

/** Terraform ends a plan with its summary, which a long plan hides. */
function Subject({ approval: { run, message } }: { approval: Approval }): ReactNode {
  if (run === null) return <p className="message">{message}</p>;
  const summary = message?.match(/^Plan: .*$/gm)?.at(-1);
  return (
    summary && (
      <p>
        <strong>{summary}</strong>
      </p>
    )
  );
}

export function decide(
  path: EnvironmentRef & { approval: string },
  decision: 'approve' | 'deny',
  comment?: string,
): Promise<unknown> {
  return api().POST('/api/spaces/{space}/environments/{id}/approvals/{approval}', {
    params: { path },
    body: { decision, comment },
  });
}

function nameDeciders({ run, policy, users, groups }: Approval): string {
  if (run !== null && policy === null) return 'the owner or a developer';
  return [...users, ...groups.map((group) => `the group ${group}`)].join(' or ') || "the space's admins";
}
