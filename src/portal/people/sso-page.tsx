import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Schemas, unwrap } from '../../client/index.ts';
import { type Edit, EditButton } from '../records/edit-button.tsx';
import { Checkbox } from '../records/fields.tsx';
import { api } from '../session/session.ts';
import { Card } from '../ui/card.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { TextField } from '../ui/field.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';

type Settings = Schemas['SsoSettings'];

const SSO = '/api/settings/sso';

export function SsoPage(): ReactNode {
  const query = useQuery({ queryKey: ['sso'], queryFn: () => unwrap(api().GET(SSO)) });
  return (
    <>
      <PageHead
        title="Single sign-on"
        about="People sign in through your OpenID Connect provider, and their groups and roles follow it."
      />
      <Loaded query={query}>{(settings) => <Provider settings={settings} />}</Loaded>
    </>
  );
}

function Provider({ settings }: { settings: Settings }): ReactNode {
  const { provider, redirect_uri } = settings;
  const tools = (
    <>
      <EditButton item={settings} title="Identity provider" label={provider ? 'Edit' : 'Set up'} save={save}>
        {(opened) => <Fields {...opened} />}
      </EditButton>
      {provider && (
        <DialogButton
          verb="Turn off"
          look="borderless"
          destroys
          title="Turn off single sign-on?"
          action={() => api().DELETE(SSO)}
        >
          <p>
            Everyone loses the groups and roles that the provider gave them, and needs a password to sign in.
          </p>
        </DialogButton>
      )}
    </>
  );
  const facts = provider && {
    Issuer: provider.issuer,
    'Client ID': provider.client_id,
    Scopes: provider.scopes.join(' '),
    'Groups claim': provider.groups_claim,
    Passwords: settings.allow_passwords ? 'Allowed' : 'Turned off',
  };
  return (
    <Card title="Identity provider" tools={tools}>
      <div className="card-body stack">
        {facts ? (
          Object.entries(facts).map(([name, value]) => (
            <p key={name}>
              <span className="muted">{name}:</span> {value}
            </p>
          ))
        ) : (
          <p className="muted">None yet. First register Grainyard at your provider, as a web application.</p>
        )}
        {redirect_uri === null ? (
          <Notice tone="warn">
            <p>
              Single sign-on needs this portal&apos;s address. Start every server with{' '}
              <code>GRAINYARD_PUBLIC_URL={location.origin}</code>.
            </p>
          </Notice>
        ) : (
          <p>
            <span className="muted">Redirect URI:</span> {redirect_uri}
          </p>
        )}
        {provider?.is_proven === false && redirect_uri !== null && (
          <Notice tone="info">
            <p>
              Passwords can be turned off once an account admin has{' '}
              <a className="link" href={redirect_uri}>
                signed in through the provider
              </a>
              .
            </p>
          </Notice>
        )}
      </div>
    </Card>
  );
}

function save({ values, changed, headers }: Edit<Settings>): Promise<unknown> {
  const { issuer = '', client_id = '', scopes = '', groups_claim } = values;
  const body = {
    ...{ issuer, client_id, groups_claim },
    client_secret: changed.client_secret,
    scopes: scopes.split(/[\s,]+/).filter(Boolean),
    allow_passwords: values.allow_passwords === 'on',
  };
  return api().PUT(SSO, { headers, body });
}

function Fields({ provider, allow_passwords }: Settings): ReactNode {
  return (
    <>
      <TextField label="Issuer" name="issuer" required inputMode="url" defaultValue={provider?.issuer} />
      <TextField label="Client ID" name="client_id" required defaultValue={provider?.client_id} />
      <TextField
        label="Client secret"
        name="client_secret"
        type="password"
        required={!provider}
        hint={provider && 'Leave it empty to keep the stored secret.'}
      />
      <div className="pair">
        <TextField
          label="Scopes"
          name="scopes"
          required
          defaultValue={provider?.scopes.join(' ') ?? 'openid email profile'}
        />
        <TextField
          label="Groups claim"
          name="groups_claim"
          required
          defaultValue={provider?.groups_claim ?? 'groups'}
        />
      </div>
      <Checkbox name="allow_passwords" initial={allow_passwords}>
        Allow passwords too
      </Checkbox>
    </>
  );
}
