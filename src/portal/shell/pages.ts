import type { ComponentType } from 'react';
import { CatalogPage } from '../catalog/catalog-page.tsx';
import { ChangesPage } from '../changes/changes-page.tsx';
import { EnvironmentsPage } from '../environments/environments-page.tsx';
import type { Right } from '../session/access.ts';
import { AgentsPage } from '../settings/agents-page.tsx';
import { CredentialsPage } from '../settings/credentials-page.tsx';
import { ParametersPage } from '../settings/parameters-page.tsx';
import { RepositoriesPage } from '../settings/repositories-page.tsx';
import { TokensPage } from '../settings/tokens-page.tsx';

/** Each has a tab and a route. */
export interface Page {
  title: string;
  path: string;
  Component: ComponentType;
  needs?: Right;
}

export const SPACE_PAGES: Page[] = [
  { title: 'Catalog', path: 'catalog', Component: CatalogPage },
  { title: 'Environments', path: 'environments', Component: EnvironmentsPage },
  { title: 'Changes', path: 'changes', Component: ChangesPage },
  { title: 'Repositories', path: 'repositories', Component: RepositoriesPage, needs: 'isDeveloper' },
  { title: 'Parameters', path: 'parameters', Component: ParametersPage, needs: 'isDeveloper' },
  { title: 'Credentials', path: 'credentials', Component: CredentialsPage, needs: 'isDeveloper' },
  { title: 'Agents', path: 'agents', Component: AgentsPage },
  { title: 'Tokens', path: 'tokens', Component: TokensPage },
];

/** For account admins. */
export const ACCOUNT_PAGES: Page[] = [
  { title: 'Parameters', path: 'parameters', Component: ParametersPage },
  { title: 'Credentials', path: 'credentials', Component: CredentialsPage },
];
