import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAccess } from '../session/access.ts';
import { accountPathTo } from '../shell/paths.ts';

interface Props {
  item: { name: string; description: string | null; inherited: boolean; overridden: boolean };
  /** The account's page that lists it. */
  page: string;
  actions: ReactNode;
  children: ReactNode;
}

/** A parameter or a credential. One that is inherited is changed where it is kept. */
export function SettingRow({ item, page, actions, children }: Props): ReactNode {
  const { inAccount, isSpaceAdmin, isAccountAdmin } = useAccess();
  const inAccountPage = `${accountPathTo(page)}?search=${encodeURIComponent(item.name)}`;
  return (
    <tr>
      <th scope="row">
        {item.name} {item.inherited && <span className="tag">from the account</span>}
        {item.overridden && <p className="detail">Not used: this space has its own.</p>}
      </th>
      {children}
      <td className="muted wraps">{item.description}</td>
      <td className="actions">
        {item.inherited
          ? isAccountAdmin && (
              <Link className="button borderless" to={inAccountPage}>
                Open in the account
              </Link>
            )
          : (inAccount || isSpaceAdmin) && actions}
      </td>
    </tr>
  );
}
