import { createBrowserRouter, Navigate } from 'react-router';
import { CatalogPage } from './catalog/catalog-page.tsx';
import { ChangesPage } from './changes/changes-page.tsx';
import { ActionsTab } from './environment/actions/actions-tab.tsx';
import { DriftTab } from './environment/drift/drift-tab.tsx';
import { EnvironmentPage } from './environment/environment-page.tsx';
import { HistoryTab } from './environment/operations/history-tab.tsx';
import { OperationPage } from './environment/operations/operation-page.tsx';
import { OverviewTab } from './environment/overview-tab.tsx';
import { EnvironmentsPage } from './environments/environments-page.tsx';
import { LaunchPage } from './launch/launch-page.tsx';
import { Gate } from './session/gate.tsx';
import { AgentsPage } from './settings/agents-page.tsx';
import { CredentialsPage } from './settings/credentials-page.tsx';
import { ParametersPage } from './settings/parameters-page.tsx';
import { RepositoriesPage } from './settings/repositories-page.tsx';
import { TokensPage } from './settings/tokens-page.tsx';
import { Crashed, ForDevelopers, NotFound } from './shell/dead-ends.tsx';
import { Home } from './shell/home.tsx';
import { Shell } from './shell/shell.tsx';

/** The server answers `/` and everything under `/spaces/` with the portal. */
export const router = createBrowserRouter([
  {
    Component: Gate,
    ErrorBoundary: Crashed,
    children: [
      { index: true, Component: Home },
      { path: '*', Component: Home },
      {
        path: 'spaces/:space',
        Component: Shell,
        children: [
          { index: true, element: <Navigate to="catalog" replace /> },
          { path: 'catalog', Component: CatalogPage },
          { path: 'catalog/:repository/:name', Component: LaunchPage },
          { path: 'environments', Component: EnvironmentsPage },
          {
            path: 'environments/:id',
            Component: EnvironmentPage,
            children: [
              { index: true, Component: OverviewTab },
              { path: 'history', Component: HistoryTab },
              { path: 'history/:operation', Component: OperationPage },
              { path: 'actions', Component: ActionsTab },
              { path: 'drift', Component: DriftTab },
            ],
          },
          { path: 'changes', Component: ChangesPage },
          {
            Component: ForDevelopers,
            children: [
              { path: 'repositories', Component: RepositoriesPage },
              { path: 'parameters', Component: ParametersPage },
              { path: 'credentials', Component: CredentialsPage },
            ],
          },
          { path: 'agents', Component: AgentsPage },
          { path: 'tokens', Component: TokensPage },
          { path: '*', Component: NotFound },
        ],
      },
    ],
  },
]);
