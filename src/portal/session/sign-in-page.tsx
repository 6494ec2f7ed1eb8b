import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { ApiError, unwrap } from '../../client/index.ts';
import logo from '../logo.svg';
import { TextField } from '../ui/field.tsx';
import { Form, FormFailure, SubmitButton } from '../ui/form.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { Notice } from '../ui/notice.tsx';
import { Segments } from '../ui/segments.tsx';
import { api, read, startSession, useStored } from './session.ts';
import { signOut } from './sign-out.ts';
import { goToProvider } from './sso.tsx';

export function SignInPage(): ReactNode {
  const isSigningOut = useStored('unended') !== null;
  return (
    <main className="centred">
      <title>Sign in · Grainyard</title>
      <SignInCard>
        {isSigningOut && (
          <div role="status" className="late">
            <Notice tone="warn">
              The server has not confirmed the sign-out, so that login is still valid. Keep this page open: it
              tries again until the server answers.
            </Notice>
          </div>
        )}
      </SignInCard>
    </main>
  );
}

/** Covers the page, and any dialog that is open on it. */
export function SignInAgain(): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  function show(): void {
    dialog.current?.showModal();
    // Otherwise "sign out" gets the focus, and the next key that someone was typing.
    dialog.current?.querySelector<HTMLElement>('[type="password"]')?.focus();
  }
  useEffect(show, []);
  const isLogin = read('isLogin') === 'true';
  return (
    <dialog ref={dialog} className="cover centred" aria-label="Sign in again" onClose={show}>
      <SignInCard email={isLogin ? (read('user') ?? '') : ''} usesToken={!isLogin}>
        <div>
          <Notice tone="info">
            <p>
              Your {isLogin ? 'login' : 'token'} has expired or was revoked. Sign in again to go on where you
              were, with what you had typed. Or{' '}
              <button className="link" onClick={signOut}>
                sign out
              </button>
              .
            </p>
          </Notice>
        </div>
      </SignInCard>
    </dialog>
  );
}

interface CardProps {
  email?: string;
  usesToken?: boolean;
  children: ReactNode;
}

function SignInCard({ email, usesToken, children }: CardProps): ReactNode {
  const { data: methods } = useQuery({
    queryKey: ['login methods'],
    queryFn: () => unwrap(api('').GET('/api/accounts/login_methods')),
  });
  const [showsAll, setShowsAll] = useState(usesToken);
  return (
    <div className="card sign-in stack">
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to Grainyard</h1>
      {children}
      {methods?.sso && <ProviderButton keepsPage={email !== undefined} />}
      {methods?.password === false && !showsAll ? (
        <button className="link" onClick={() => setShowsAll(true)}>
          Use a token or a recovery password
        </button>
      ) : (
        <OwnWays {...{ email, usesToken }} />
      )}
    </div>
  );
}

/** A page that holds unsaved work stays, and takes the new login from another tab. */
function ProviderButton({ keepsPage }: { keepsPage: boolean }): ReactNode {
  const label = 'Continue with single sign-on';
  if (keepsPage)
    return (
      <a className="button primary" href="/login/sso" target="_blank">
        {label}
      </a>
    );
  return (
    <Form className="stack" action={() => goToProvider(location.pathname + location.search + location.hash)}>
      <FormFailure />
      <SubmitButton>{label}</SubmitButton>
    </Form>
  );
}

function OwnWays({ email, usesToken }: Omit<CardProps, 'children'>): ReactNode {
  const [way, setWay] = useState<'Password' | 'Token'>(usesToken ? 'Token' : 'Password');
  return (
    <>
      <Segments label="Sign in with" options={['Password', 'Token']} value={way} onChange={setWay} />
      <Form key={way} className="stack" action={way === 'Password' ? logIn : tryToken}>
        {way === 'Password' ? (
          <>
            <TextField
              label="Email"
              name="email"
              autoComplete="username"
              inputMode="email"
              defaultValue={email}
              required
            />
            <TextField
              label="Password"
              name="password"
              type="password"
              autoComplete="current-password"
              required
            />
          </>
        ) : (
          <TextField
            label="Access token"
            name="token"
            type="password"
            required
            hint="The server's admin token, or a token made for a space."
          />
        )}
        <FormFailure />
        <SubmitButton>Sign in</SubmitButton>
      </Form>
      {way === 'Password' && !email && (
        <p className="muted small">On a new server, choose Token and paste the admin token.</p>
      )}
    </>
  );
}

async function logIn({ email = '', password = '' }: FormValues): Promise<void> {
  const issued = await unwrap(
    api('').POST('/api/accounts/{account}/login', {
      params: { path: { account: 'grainyard' } },
      body: { email, password },
    }),
  );
  await startSession(issued.access_token, true);
}

async function tryToken(values: FormValues): Promise<void> {
  const token = values.token?.trim() ?? '';
  if (!/^[ -~]+$/.test(token)) throw new Error('That is not a token. Copy it again, with nothing around it.');
  await startSession(token, false).catch((error: unknown) => {
    const isRefused = error instanceof ApiError && error.status === 401;
    throw isRefused ? new Error('That token is wrong, has expired or was revoked.') : error;
  });
}
