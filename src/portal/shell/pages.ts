import type { ComponentType } from 'react';
import { AccountAgentsPage } from '../agents/account-agents-page.tsx';
import { AgentsPage } from '../agents/agents-page.tsx';
import { AgentRunsPage } from '../agents/runs-page.tsx';
import { AuditPage } from '../audit/audit-page.tsx';
import { CatalogPage } from '../catalog/catalog-page.tsx';
import { IconsPage } from '../catalog/icons-page.tsx';
import { LabelsPage } from '../catalog/labels-page.tsx';
import { ChangesPage } from '../changes/changes-page.tsx';
import { FilesPage } from '../environment-files/files-page.tsx';
import { EnvironmentsPage } from '../environments/environments-page.tsx';
import { GroupsPage } from '../people/groups-page.tsx';
import { MembersPage } from '../people/members-page.tsx';
import { ServiceAccountsPage } from '../people/service-accounts-page.tsx';
import { SsoPage } from '../people/sso-page.tsx';
import { UsersPage } from '../people/users-page.tsx';
import { PoliciesPage } from '../policies/policies-page.tsx';
import { BlueprintsPage } from '../repositories/blueprints-page.tsx';
import { RepositoriesPage } from '../repositories/repositories-page.tsx';
import type { Right } from '../session/access.ts';
import { AccountLabelsPage } from '../settings/account-labels-page.tsx';
import { CredentialsPage } from '../settings/credentials-page.tsx';
import { ParametersPage } from '../settings/parameters-page.tsx';
import { TagValuesPage } from '../settings/tag-values-page.tsx';
import { InputSourcesPage } from '../settings/input-sources-page.tsx';
import { TagsPage } from '../settings/tags-page.tsx';
import { TokensPage } from '../settings/tokens-page.tsx';
import { AccountSpacesPage } from '../spaces/spaces-page.tsx';
import { DeliveriesPage } from '../webhooks/deliveries-page.tsx';
import { TargetsPage } from '../webhooks/targets-page.tsx';
import { WebhooksPage } from '../webhooks/webhooks-page.tsx';
import { WorkflowRunsPage } from '../workflows/runs-page.tsx';
import { WorkflowsPage } from '../workflows/workflows-page.tsx';

export interface Page {
  title: string;
  path: string;
  Component: ComponentType;
  needs?: Right;
  /** Where its tab is, if not in the top bar. */
  tab?: 'settings' | 'none';
}

const forDevelopers = { needs: 'isDeveloper', tab: 'settings' } as const;
const forAdmins = { needs: 'isSpaceAdmin', tab: 'settings' } as const;

export const SPACE_PAGES: Page[] = [
  { title: 'Catalog', path: 'catalog', Component: CatalogPage },
  { title: 'Environments', path: 'environments', Component: EnvironmentsPage },
  { title: 'Workflows', path: 'workflows', Component: WorkflowsPage },
  { title: 'Workflow runs', path: 'workflows/runs', Component: WorkflowRunsPage, tab: 'none' },
  { title: 'Changes', path: 'changes', Component: ChangesPage },
  { title: 'Agents', path: 'agents', Component: AgentsPage },
  { title: 'Runs', path: 'agents/runs', Component: AgentRunsPage, tab: 'none' },
  { title: 'Tokens', path: 'tokens', Component: TokensPage },
  { title: 'Repositories', path: 'repositories', Component: RepositoriesPage, ...forDevelopers },
  { title: 'Blueprints', path: 'blueprints', Component: BlueprintsPage, ...forDevelopers },
  { title: 'Environment files', path: 'environment-files', Component: FilesPage, ...forDevelopers },
  { title: 'Parameters', path: 'parameters', Component: ParametersPage, ...forDevelopers },
  { title: 'Credentials', path: 'credentials', Component: CredentialsPage, ...forDevelopers },
  { title: 'Tags', path: 'tags', Component: TagValuesPage, ...forDevelopers },
  { title: 'Labels', path: 'labels', Component: LabelsPage, ...forAdmins },
  { title: 'Icons', path: 'icons', Component: IconsPage, ...forAdmins },
  { title: 'Members', path: 'members', Component: MembersPage, ...forDevelopers },
  { title: 'Service accounts', path: 'service-accounts', Component: ServiceAccountsPage, ...forDevelopers },
  { title: 'Notifications', path: 'webhooks', Component: WebhooksPage, ...forAdmins },
  { title: 'Deliveries', path: 'webhooks/:webhook', Component: DeliveriesPage, ...forAdmins, tab: 'none' },
  { title: 'Audit log', path: 'audit', Component: AuditPage, ...forAdmins },
];

/** For account admins. */
export const ACCOUNT_PAGES: Page[] = [
  { title: 'Spaces', path: 'spaces', Component: AccountSpacesPage },
  { title: 'Users', path: 'users', Component: UsersPage },
  { title: 'Groups', path: 'groups', Component: GroupsPage },
  { title: 'Single sign-on', path: 'sso', Component: SsoPage, tab: 'settings' },
  { title: 'Agents', path: 'agents', Component: AccountAgentsPage },
  { title: 'Runs', path: 'agents/runs', Component: AgentRunsPage, tab: 'none' },
  { title: 'Parameters', path: 'parameters', Component: ParametersPage, tab: 'settings' },
  { title: 'Credentials', path: 'credentials', Component: CredentialsPage, tab: 'settings' },
  { title: 'Input sources', path: 'input-sources', Component: InputSourcesPage, tab: 'settings' },
  { title: 'Tags', path: 'tags', Component: TagsPage, tab: 'settings' },
  { title: 'Labels', path: 'labels', Component: AccountLabelsPage, tab: 'settings' },
  { title: 'Policies', path: 'policies', Component: PoliciesPage },
  { title: 'Allowed targets', path: 'targets', Component: TargetsPage, tab: 'settings' },
  { title: 'Audit log', path: 'audit', Component: AuditPage },
];
