import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Run } from '../grains/sdk/run.ts';
import type { Workspace } from '../grains/sdk/workspace.ts';
import type { Masker } from '../masking/masker.ts';
import type { AgentApi, Assignment, RunApi } from '../protocol/api.ts';
import type { Report } from '../protocol/messages.ts';
import { credentialVariables } from './credentials.ts';
import type { Lease } from './lease.ts';
import type { AgentRuntime } from './runtime.ts';
import { tagVariables } from './tag-variables.ts';
import { uploadVariables } from './uploads.ts';

/** A run that this agent holds, and its line to the server. */
export interface RunContext {
  agentApi: Pick<AgentApi, 'recover'>;
  api: RunApi;
  assignment: Assignment;
  lease: Lease;
  runtime: AgentRuntime;
  /** Is given the removal of the run's files, if that goes on after the run. */
  follow: (removal: Promise<void>) => void;
}

/** Adds to a workspace what every kind gets: credentials, tags, further checkouts, and the environment's records. */
export async function buildRun(
  workspace: Workspace,
  { api, assignment, lease, runtime }: RunContext,
  masker: Masker,
  { saveState, addTasks }: Pick<Run, 'saveState' | 'addTasks'>,
): Promise<Run> {
  const { environmentId, stateName, phase, credentials, approvedPlan, deployment, hostKeys } = assignment;
  const tags = new Map(assignment.tags);
  const variables = {
    ...tagVariables(tags, workspace.scratch),
    ...(await credentialVariables(credentials, workspace.scratch, workspace.env)),
    ...(await uploadVariables({ api, assignment, lease }, workspace.scratch)),
  };
  for (const { name, source } of assignment.spec.directories) {
    const { root, path } = await workspace.checkout(source);
    variables[name] = join(root, path);
  }
  if (assignment.spec.contract !== undefined) {
    variables.CONTRACT_FILE_PATH = join(workspace.scratch, 'contract.json');
    await writeFile(variables.CONTRACT_FILE_PATH, assignment.spec.contract, { mode: 0o600 });
  }
  const report = (news: Report): Promise<void> => lease.retry(() => api.report(news));
  const { options, dryRun } = assignment.spec;
  let recordsSaved = 0;
  const records: Pick<Run, 'saveState' | 'claimState' | 'saveDeployment'> = {
    saveState,
    claimState: (claim) => lease.retry(() => api.claimState(claim)),
    saveDeployment: (record) => report({ deployment: { record, sequence: ++recordsSaved } }),
  };
  const drop = (): Promise<void> => Promise.resolve();

  return {
    ...workspace,
    ...{ environmentId, stateName, phase, credentials, approvedPlan, deployment, hostKeys, options, tags },
    dryRun: dryRun?.purpose,
    serviceAccount: runtime.serviceAccount,
    env: { ...workspace.env, ...variables },
    run: (command) =>
      lease.confirmed.then(() => workspace.run({ ...command, env: { ...variables, ...command.env } })),
    loadState: () => lease.retry(() => api.loadState()),
    ...(dryRun ? { saveState: drop, claimState: drop, saveDeployment: drop } : records),
    ...(assignment.hasPolicies && {
      checkPolicies: (document) => lease.retry(() => api.checkPolicies(document)),
    }),
    addTasks,
    addHostKeys: (keys) => report({ hostKeys: keys }),
    addSecrets(secrets) {
      masker.add(secrets);
      return report({ secrets });
    },
  };
}
