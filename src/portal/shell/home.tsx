import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Navigate } from 'react-router';
import { useAccess } from '../session/access.ts';
import { signOut } from '../session/sign-out.ts';
import { Empty } from '../ui/empty.tsx';
import { accountPathTo, pathTo } from './paths.ts';

const lastSpaceKey = (email: string): string => `grainyard.space.${email}`;

export function rememberSpace(email: string, space: string): void {
  localStorage.setItem(lastSpaceKey(email), space);
}

/** Leads to the space that this user was last in. */
export function Home(): ReactNode {
  const { caller, isAccountAdmin } = useAccess();
  const spaces = caller.space_roles.map(({ space_name }) => space_name);
  const space = spaces.find((name) => name === localStorage.getItem(lastSpaceKey(caller.email))) ?? spaces[0];
  if (space !== undefined) return <Navigate to={pathTo(space, 'catalog')} replace />;
  return isAccountAdmin ? <Navigate to={accountPathTo()} replace /> : <SpacesPage />;
}

export function SpacesPage(): ReactNode {
  const { email, space_roles: spaces } = useAccess().caller;
  return (
    <main className="centred">
      <title>Your spaces · Grainyard</title>
      {spaces.length === 0 ? (
        <Empty icon={Users} title="You are in no space yet">
          <p>An admin can give {email} a role in one.</p>
          <button className="button" onClick={signOut}>
            Sign out
          </button>
        </Empty>
      ) : (
        <div className="card sign-in stack">
          <h1>Your spaces</h1>
          {spaces.map(({ space_name, space_role }) => (
            <Link key={space_name} className="choice spread" to={pathTo(space_name)}>
              <strong>{space_name}</strong> <span className="muted small">{space_role}</span>
            </Link>
          ))}
        </div>
      )}
    </main>
  );
}
