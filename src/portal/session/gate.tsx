import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Outlet, ScrollRestoration } from 'react-router';
import { unwrap } from '../../client/index.ts';
import { Loaded } from '../ui/loaded.tsx';
import { CallerContext } from './access.ts';
import { api, useToken } from './session.ts';
import { SignInPage } from './sign-in-page.tsx';

/** Asks for a sign-in in place, so that a deep link outlasts it. */
export function Gate(): ReactNode {
  const token = useToken();
  return token ? <SignedIn key={token} /> : <SignInPage />;
}

function SignedIn(): ReactNode {
  const caller = useQuery({ queryKey: ['caller'], queryFn: () => unwrap(api().GET('/api/accounts/me')) });
  if (!caller.data)
    return (
      <main className="centred">
        <Loaded query={caller}>{() => null}</Loaded>
      </main>
    );
  return (
    <CallerContext value={caller.data}>
      <Outlet />
      <ScrollRestoration />
    </CallerContext>
  );
}
