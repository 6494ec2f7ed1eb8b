import { type ReactNode, useEffect } from 'react';
import { Link, NavLink, Outlet, useMatch, useNavigate } from 'react-router';
import logo from '../logo.svg';
import { useAccess } from '../session/access.ts';
import { AccountMenu } from './account-menu.tsx';
import { NotFound, Only } from './dead-ends.tsx';
import { rememberSpace } from './home.tsx';
import { ACCOUNT_PAGES, type Page, SPACE_PAGES } from './pages.ts';
import { accountPathTo, pathTo } from './paths.ts';

/** Around the pages of a space, or of the account. */
export function Shell(): ReactNode {
  const access = useAccess();
  const { space, caller, role, inAccount, isAccountAdmin } = access;
  const navigate = useNavigate();
  const current = useMatch(inAccount ? '/account/:page/*' : '/spaces/:space/:page/*')?.params.page;
  useEffect(() => {
    if (role) rememberSpace(caller.email, space);
  }, [caller.email, role, space]);
  if (inAccount ? !isAccountAdmin : !role)
    return <main className="centred">{inAccount ? <Only needs="isAccountAdmin" /> : <NotFound />}</main>;

  const pages = (inAccount ? ACCOUNT_PAGES : SPACE_PAGES).filter(({ needs }) => !needs || access[needs]);
  const settings = pages.filter(({ tab }) => tab === 'settings');
  const inSettings = settings.some(({ path }) => path === current);
  const urlOf = (path: string): string => (inAccount ? accountPathTo(path) : pathTo(space, path));
  const linkTo = ({ title, path }: Page): ReactNode => (
    <NavLink key={path} to={urlOf(path)}>
      {title}
    </NavLink>
  );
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
          onChange={({ target }) => void navigate(target.value ? pathTo(target.value) : accountPathTo())}
        >
          <optgroup label="Spaces">
            {caller.space_roles.map(({ space_name }) => (
              <option key={space_name} value={space_name}>
                {space_name}
              </option>
            ))}
          </optgroup>
          {isAccountAdmin && <option value="">Whole account</option>}
        </select>
        <nav aria-label="Pages">
          {pages.filter(({ tab }) => tab === undefined).map(linkTo)}
          {settings[0] && (
            <Link to={urlOf(settings[0].path)} aria-current={inSettings || undefined}>
              Settings
            </Link>
          )}
        </nav>
        <AccountMenu />
      </header>
      {inSettings && (
        <nav className="sub-bar" aria-label="Settings">
          {settings.map(linkTo)}
        </nav>
      )}
      <main id="content" className="page stack" tabIndex={-1} key={space}>
        <Outlet />
      </main>
    </>
  );
}
