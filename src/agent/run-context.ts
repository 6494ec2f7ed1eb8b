import { join } from 'node:path';
import type { Run } from '../grains/sdk/run.ts';
import type { Workspace } from '../grains/sdk/workspace.ts';
import type { Masker } from '../masking/masker.ts';
import type { CredentialSecret } from '../protocol/credentials.ts';
import type { Gateway } from '../runs/agent-api.ts';
import type { ClaimedRun } from '../runs/claim.ts';
import { maskTask } from '../runs/store/tasks.ts';
import { credentialVariables } from './credentials.ts';
import type { Lease } from './lease.ts';

/** A run that this agent has taken, and its line to the rest. */
export interface RunContext {
  gateway: Gateway;
  claimed: ClaimedRun;
  lease: Lease;
  credentials: CredentialSecret[];
  masker: Masker;
}

/** Adds to a workspace what every kind gets: credentials, further checkouts, and the environment's records. */
export async function buildRunContext(
  workspace: Workspace,
  { gateway, claimed, lease, credentials, masker }: RunContext,
): Promise<Omit<Run, 'saveState'>> {
  const variables = await credentialVariables(credentials, workspace.scratch);
  for (const { name, source } of claimed.spec.directories) {
    const { root, path } = await workspace.checkout(source);
    variables[name] = join(root, path);
  }
  let tasksStored = 0;

  return {
    ...workspace,
    env: { ...workspace.env, ...variables },
    run: (command) => workspace.run({ ...command, env: { ...variables, ...command.env } }),
    environmentId: claimed.environmentId,
    grain: claimed.grain,
    phase: claimed.phase,
    approvedPlan: await lease.retry(() => gateway.approvedPlan(claimed)),
    loadState: () => lease.retry(() => gateway.loadState(claimed)),
    claimState: (claim) => lease.retry(() => gateway.claimState(claimed, claim)),
    loadDeployment: () => lease.retry(() => gateway.loadDeployment(claimed)),
    saveDeployment: (record) => lease.retry(() => gateway.saveDeployment(claimed, record)),
    deployedHosts: () => lease.retry(() => gateway.deployedHosts(claimed)),
    addSecrets(texts) {
      masker.add(texts);
      return lease.retry(() => gateway.addSecrets(claimed, texts));
    },
    logins: credentials.flatMap((credential, index) =>
      credential.type === 'ssh' ? [{ ...credential, name: claimed.spec.credentials[index] }] : [],
    ),
    vaults: credentials.filter((credential) => credential.type === 'vault'),
    hostKeys: () => lease.retry(() => gateway.hostKeys(claimed)),
    addHostKeys: (keys) => lease.retry(() => gateway.addHostKeys(claimed, keys)),
    async addTasks(tasks) {
      const masked = tasks.map((task) => maskTask(masker, task));
      await lease.retry(() => gateway.addTasks(claimed, tasksStored, masked));
      // Only now, so that a batch that is tried again leaves no gap.
      tasksStored += tasks.length;
    },
  };
}
