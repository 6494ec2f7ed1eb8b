import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Outlet, ScrollRestoration } from 'react-router';
import { unwrap } from '../../client/index.ts';
import { Loaded } from '../ui/loaded.tsx';
import { ToastProvider } from '../ui/toasts.tsx';
import { CallerContext } from './access.ts';
import { api, useStored } from './session.ts';
import { SignInAgain, SignInPage } from './sign-in-page.tsx';
import { signOut } from './sign-out.ts';

/** Asks for a sign-in in place, so that a deep link outlasts it. An expired login keeps its page, and what was typed there. */
export function Gate(): ReactNode {
  const [token, user, isExpired] = [useStored('token'), useStored('user'), useStored('isExpired')];
  if (!token || !user) return <SignInPage />;
  return (
    <>
      <SignedIn key={user} />
      {isExpired && <SignInAgain />}
    </>
  );
}

function SignedIn(): ReactNode {
  const caller = useQuery({ queryKey: ['caller'], queryFn: () => unwrap(api().GET('/api/accounts/me')) });
  if (!caller.data)
    return (
      <main className="centred">
        <Loaded query={caller}>{() => null}</Loaded>
      </main>
    );
  if (caller.data.token_kind === 'limited')
    return (
      <main className="centred">
        <div className="stack">
          <p>A limited token works only with the API and the command line. Sign in another way.</p>
          <button className="button" onClick={signOut}>
            Sign out
          </button>
        </div>
      </main>
    );
  return (
    <CallerContext value={caller.data}>
      <ToastProvider>
        <Outlet />
      </ToastProvider>
      <ScrollRestoration />
    </CallerContext>
  );
}
