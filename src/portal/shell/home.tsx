import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { useAccess } from '../session/access.ts';
import { signOut } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { pathTo } from './paths.ts';

export const LAST_SPACE = 'grainyard.space';

export function Home(): ReactNode {
  const { caller } = useAccess();
  const spaces = caller.space_roles.map(({ space_name }) => space_name);
  const space = spaces.find((name) => name === localStorage.getItem(LAST_SPACE)) ?? spaces[0];
  if (space !== undefined) return <Navigate to={pathTo(space, 'catalog')} replace />;
  return (
    <main className="centred">
      <title>Grainyard</title>
      <Empty icon={Users} title="You are in no space yet">
        <p>An admin can give {caller.email} a role in one.</p>
        <button className="button" onClick={() => void signOut()}>
          Sign out
        </button>
      </Empty>
    </main>
  );
}
