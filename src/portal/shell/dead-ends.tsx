import { Compass, Lock, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Outlet, useRouteError } from 'react-router';
import { useAccess } from '../session/access.ts';
import { Empty } from '../ui/empty.tsx';

export function NotFound(): ReactNode {
  return (
    <Empty icon={Compass} title="There is nothing here">
      <title>Not found · Grainyard</title>
      <p>The address is wrong, or it is in a space where you have no role.</p>
      <Link className="button" to="/">
        Go to the catalog
      </Link>
    </Empty>
  );
}

export function ForDevelopers(): ReactNode {
  if (useAccess().isDeveloper) return <Outlet />;
  return (
    <Empty icon={Lock} title="This page is for the space's developers and admins">
      <title>Not allowed · Grainyard</title>
      <p>An admin can change your role.</p>
    </Empty>
  );
}

export function Crashed(): ReactNode {
  const error = useRouteError();
  return (
    <main className="centred">
      <Empty icon={TriangleAlert} title="The portal failed">
        <p>{error instanceof Error && error.message}</p>
        <button className="button" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    </main>
  );
}
