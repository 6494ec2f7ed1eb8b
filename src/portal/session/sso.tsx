import type { ReactNode } from 'react';
import { type LoaderFunctionArgs, replace, useLoaderData } from 'react-router';
import { unwrap } from '../../client/index.ts';
import { Failure } from '../ui/notice.tsx';
import { api, startSession } from './session.ts';

/** In the tab's own storage, so that only the tab that started a sign-in can finish it. */
const TICKET = 'grainyard.ticket';
const RETURN_TO = 'grainyard.returnTo';

export async function goToProvider(returnTo: string): Promise<void> {
  const { url, ticket } = await unwrap(api('').POST('/api/accounts/sso/start'));
  const { origin } = new URL(new URL(url).searchParams.get('redirect_uri') ?? '');
  if (origin !== location.origin)
    throw new Error(`Single sign-on works at ${origin}. Open the portal there.`);
  sessionStorage.setItem(TICKET, ticket);
  sessionStorage.setItem(RETURN_TO, returnTo);
  location.assign(url);
}

/** Finishes a sign-in if the address has the provider's answer, and otherwise starts one. */
export async function continueSignIn({ request }: LoaderFunctionArgs): Promise<Response | Error | null> {
  const { searchParams, search: query } = new URL(request.url);
  try {
    if (!['code', 'state', 'error'].some((name) => searchParams.has(name))) {
      await goToProvider('/');
      return null;
    }
    const ticket = sessionStorage.getItem(TICKET);
    sessionStorage.removeItem(TICKET);
    if (ticket === null) return new Error('This sign-in was not started in this tab, or was already used.');
    const issued = await unwrap(api('').POST('/api/accounts/sso/finish', { body: { ticket, query } }));
    await startSession(issued.access_token, true);
    const path = sessionStorage.getItem(RETURN_TO) ?? '';
    return replace(/^\/(spaces|account|login\/terminal)\b/.test(path) ? path : '/');
  } catch (error) {
    return error as Error;
  }
}

export function SigningIn(): ReactNode {
  return (
    <main className="centred">
      <title>Sign in · Grainyard</title>
      <p role="status">Signing you in…</p>
    </main>
  );
}

export function SignInOutcome(): ReactNode {
  const error = useLoaderData<Error | null>();
  if (!error) return <SigningIn />;
  return (
    <main className="centred">
      <title>Sign in · Grainyard</title>
      <div className="card sign-in stack">
        <h1>The sign-in failed</h1>
        <Failure error={error} />
        <a className="button primary" href="/">
          Back to Grainyard
        </a>
      </div>
    </main>
  );
}
