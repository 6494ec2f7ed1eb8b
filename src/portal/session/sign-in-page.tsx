import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { unwrap } from '../../client/index.ts';
import logo from '../logo.svg';
import { TextField } from '../ui/field.tsx';
import { type FormValues, submitTo } from '../ui/form-values.ts';
import { Failure } from '../ui/notice.tsx';
import { Segments } from '../ui/segments.tsx';
import { api, startSession } from './session.ts';

export function SignInPage(): ReactNode {
  const [way, setWay] = useState<'Password' | 'Token'>('Password');
  const signIn = useMutation({ mutationFn: way === 'Password' ? logIn : tryToken });
  return (
    <main className="centred">
      <title>Sign in · Grainyard</title>
      <form className="card sign-in stack" onSubmit={submitTo(signIn.mutate)}>
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Grainyard</h1>
        <Segments
          label="Sign in with"
          options={['Password', 'Token']}
          value={way}
          onChange={(next) => {
            setWay(next);
            signIn.reset();
          }}
        />
        {way === 'Password' ? (
          <>
            <TextField label="Email" name="email" autoComplete="username" inputMode="email" required />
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
        <Failure error={signIn.error} />
        <button className="button primary" disabled={signIn.isPending}>
          Sign in
        </button>
        {way === 'Password' && (
          <p className="muted small">On a new server, choose Token and paste the admin token.</p>
        )}
      </form>
    </main>
  );
}

async function logIn({ email = '', password = '' }: FormValues): Promise<void> {
  const issued = await unwrap(
    api().POST('/api/accounts/{account}/login', {
      params: { path: { account: 'grainyard' } },
      body: { email, password },
    }),
  );
  startSession(issued.access_token, true);
}

async function tryToken(values: FormValues): Promise<void> {
  const token = values.token?.trim() ?? '';
  if (!/^[ -~]+$/.test(token)) throw new Error('That is not a token. Copy it again, with nothing around it.');
  await api(token).GET('/api/accounts/me');
  startSession(token, false);
}
