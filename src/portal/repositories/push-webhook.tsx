import { Webhook } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Schemas, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { CopyButton } from '../ui/copy-button.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Notice } from '../ui/notice.tsx';

const ROUTE = '/api/spaces/{space}/repositories/{name}/webhook';

export function PushWebhook({ repository }: { repository: Schemas['Repository'] }): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const { name, has_push_webhook: exists } = repository;
  const params = { path: { space, name } };
  const [created, setCreated] = useState<Schemas['PushWebhook']>();
  return (
    <div className="run-bar stack tight">
      <div className="row tight">
        <ul className="facts muted small grow">
          <li>
            <Webhook /> {exists ? 'It has a push webhook.' : 'It has no push webhook.'}
          </li>
        </ul>
        {isSpaceAdmin && exists && (
          <DialogButton
            verb="Remove webhook"
            look="borderless"
            destroys
            title={`Remove the push webhook of ${name}?`}
            action={() =>
              api()
                .DELETE(ROUTE, { params })
                .then(() => setCreated(undefined))
            }
          >
            <p>Its git host's calls are refused from now on. A push then shows at the next sync.</p>
          </DialogButton>
        )}
        {isSpaceAdmin && (
          <DialogButton
            verb={exists ? 'Replace secret' : 'Create webhook'}
            look="borderless"
            destroys={exists}
            title={
              exists ? `Replace the webhook's secret for ${name}?` : `Create a push webhook for ${name}?`
            }
            action={() => unwrap(api().POST(ROUTE, { params })).then(setCreated)}
          >
            <p>
              {exists
                ? 'The old secret stops working at once. Give the git host the new one.'
                : 'You get a URL and a secret for GitHub, GitLab or Gitea. Each push then syncs the repository at once.'}
            </p>
          </DialogButton>
        )}
      </div>
      {created && (
        <Notice tone="info">
          <strong>
            Add these to your git host's webhook for push events. The secret is not shown again.
          </strong>
          {(['url', 'secret'] as const).map((field) => (
            <div key={field} className="row spread">
              <code>{created[field]}</code>
              <CopyButton label={field === 'url' ? 'Copy URL' : 'Copy secret'} text={created[field]} />
            </div>
          ))}
        </Notice>
      )}
    </div>
  );
}
