import { Compass, Lock, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useRouteError } from 'react-router';
import { type Right, useAccess } from '../session/access.ts';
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

const HOLDERS: Record<Right, string> = {
  isDeveloper: "the space's developers and admins",
  isSpaceAdmin: "the space's admins",
  isAccountAdmin: "the account's admins",
};

export function Only({ needs, children }: { needs?: Right; children?: ReactNode }): ReactNode {
  const access = useAccess();
  if (!needs || access[needs]) return children;
  return (
    <Empty icon={Lock} title={`This page is for ${HOLDERS[needs]}`}>
      <title>Not allowed · Grainyard</title>
      <p>An admin can change your role.</p>
      <Link className="button" to="/">
        Go to the catalog
      </Link>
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
