import { createBrowserRouter, Navigate, type RouteObject } from 'react-router';
import { ActionsTab } from './environment/actions/actions-tab.tsx';
import { DetailsTab } from './environment/details/details-tab.tsx';
import { DriftTab } from './environment/drift/drift-tab.tsx';
import { EnvironmentPage } from './environment/environment-page.tsx';
import { InstructionsTab } from './environment/instructions-tab.tsx';
import { HistoryTab } from './environment/operations/history-tab.tsx';
import { OperationPage } from './environment/operations/operation-page.tsx';
import { OverviewTab } from './environment/overview-tab.tsx';
import { WorkflowsTab } from './environment/workflows/workflows-tab.tsx';
import { LaunchPage } from './launch/launch-page.tsx';
import { Gate } from './session/gate.tsx';
import { continueSignIn, SigningIn, SignInOutcome } from './session/sso.tsx';
import { TerminalPage } from './session/terminal-page.tsx';
import { Crashed, NotFound, Only } from './shell/dead-ends.tsx';
import { Home, SpacesPage } from './shell/home.tsx';
import { ACCOUNT_PAGES, type Page, SPACE_PAGES } from './shell/pages.ts';
import { Shell } from './shell/shell.tsx';

/** The server answers the paths that `api/routes/portal.ts` lists with the portal. */
export const router = createBrowserRouter([
  { path: 'login/sso', loader: continueSignIn, Component: SignInOutcome, HydrateFallback: SigningIn },
  {
    Component: Gate,
    ErrorBoundary: Crashed,
    children: [
      { index: true, Component: Home },
      { path: '*', Component: Home },
      { path: 'login/terminal', Component: TerminalPage },
      { path: 'spaces', Component: SpacesPage },
      { path: 'account', Component: Shell, children: routesOf(ACCOUNT_PAGES) },
      {
        path: 'spaces/:space',
        Component: Shell,
        children: [
          ...routesOf(SPACE_PAGES),
          { path: 'catalog/:repository/:name', Component: LaunchPage },
          {
            path: 'environments/:id',
            Component: EnvironmentPage,
            children: [
              { index: true, Component: OverviewTab },
              { path: 'history', Component: HistoryTab },
              { path: 'history/:operation', Component: OperationPage },
              { path: 'actions', Component: ActionsTab },
              { path: 'workflows', Component: WorkflowsTab },
              { path: 'drift', Component: DriftTab },
              { path: 'details', Component: DetailsTab },
              { path: 'instructions', Component: InstructionsTab },
            ],
          },
        ],
      },
    ],
  },
]);

function routesOf(pages: Page[]): RouteObject[] {
  return [
    { index: true, element: <Navigate to={pages[0]?.path ?? '/'} replace /> },
    ...pages.map(({ path, Component, needs }) => ({
      path,
      element: (
        <Only needs={needs}>
          <Component />
        </Only>
      ),
    })),
    { path: '*', Component: NotFound },
  ];
}
