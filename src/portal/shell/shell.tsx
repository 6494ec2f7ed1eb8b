import { type ReactNode, useEffect } from 'react';
import { Link, NavLink, Outlet, useNavigate } from 'react-router';
import logo from '../logo.svg';
import { useAccess } from '../session/access.ts';
import { AccountMenu } from './account-menu.tsx';
import { NotFound } from './dead-ends.tsx';
import { LAST_SPACE } from './home.tsx';
import { pathTo } from './paths.ts';

export function Shell(): ReactNode {
  const { space, caller, role, isDeveloper } = useAccess();
  const navigate = useNavigate();
  useEffect(() => localStorage.setItem(LAST_SPACE, space), [space]);
  if (!role)
    return (
      <main className="centred">
        <NotFound />
      </main>
    );

  const settings = isDeveloper ? ['Repositories', 'Parameters', 'Credentials'] : [];
  return (
    <>
      <a className="skip button" href="#content">
        Skip to content
      </a>
      <header className="top-bar">
        <Link className="brand" to="/">
          <img src={logo} alt="" width={26} height={26} /> Grainyard
        </Link>
        <select
          aria-label="Space"
          value={space}
          onChange={({ target }) => void navigate(pathTo(target.value, 'catalog'))}
        >
          {caller.space_roles.map(({ space_name }) => (
            <option key={space_name} value={space_name}>
              {space_name}
            </option>
          ))}
        </select>
        <nav aria-label="Pages">
          {['Catalog', 'Environments', 'Changes', ...settings, 'Agents', 'Tokens'].map((page) => (
            <NavLink key={page} to={pathTo(space, page.toLowerCase())}>
              {page}
            </NavLink>
          ))}
        </nav>
        <AccountMenu />
      </header>
      <main id="content" className="page stack" tabIndex={-1} key={space}>
        <Outlet />
      </main>
    </>
  );
}
