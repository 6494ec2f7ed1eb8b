import { BookOpen, KeyRound, LogOut } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ChangePassword } from '../people/change-password.tsx';
import { useAccess } from '../session/access.ts';
import { useStored } from '../session/session.ts';
import { signOut } from '../session/sign-out.ts';
import { Segments } from '../ui/segments.tsx';
import { applyTheme, readTheme } from './theme.ts';

export function AccountMenu(): ReactNode {
  const { caller, role, isAccountAdmin } = useAccess();
  const [theme, setTheme] = useState(readTheme);
  const [isChanging, setIsChanging] = useState(false);
  const isLogin = useStored('isLogin') === 'true';
  return (
    <>
      <button className="avatar" popoverTarget="account" aria-label="Account">
        {caller.email.charAt(0)}
      </button>
      <div id="account" popover="auto" className="card menu">
        <div className="stack">
          <div>
            <strong>{caller.email}</strong>
            <p className="muted small">{isAccountAdmin ? 'Account admin' : role}</p>
          </div>
          <Segments
            label="Theme"
            options={['system', 'light', 'dark']}
            value={theme}
            onChange={(next) => {
              applyTheme(next);
              setTheme(next);
            }}
          />
          {isLogin && (
            <button className="button" aria-haspopup="dialog" onClick={() => setIsChanging(true)}>
              <KeyRound /> Change password
            </button>
          )}
          <div className="row">
            <a className="button" href="/docs">
              <BookOpen /> API docs
            </a>
            <button className="button" onClick={signOut}>
              <LogOut /> Sign out
            </button>
          </div>
        </div>
      </div>
      {isChanging && <ChangePassword onClose={() => setIsChanging(false)} />}
    </>
  );
}
