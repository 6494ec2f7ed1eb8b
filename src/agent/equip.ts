import { join } from 'node:path';
import type { CredentialSecret } from '../access/credential-secret.ts';
import type { Masker } from '../access/masking.ts';
import type { ClaimedRun } from '../environments/runs/claim.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { maskTask } from '../environments/runs/tasks.ts';
import type { Run } from '../grains/run.ts';
import type { Workspace } from '../grains/workspace.ts';
import { credentialVariables } from './credentials.ts';
import type { Lease } from './lease.ts';

/** A run that this agent has taken, and its line to the rest. */
export interface Held {
  gateway: Gateway;
  claimed: ClaimedRun;
  lease: Lease;
  credentials: CredentialSecret[];
  masker: Masker;
}

/** Adds to a workspace what every kind gets: credentials, further checkouts, and the environment's records. */
export async function equip(
  workspace: Workspace,
  { gateway, claimed, lease, credentials, masker }: Held,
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
    approvedPlan: await lease.persist(() => gateway.approvedPlan(claimed)),
    loadState: () => lease.persist(() => gateway.loadState(claimed)),
    claimState: (claim) => lease.persist(() => gateway.claimState(claimed, claim)),
    loadDeployment: () => lease.persist(() => gateway.loadDeployment(claimed)),
    saveDeployment: (record) => lease.persist(() => gateway.saveDeployment(claimed, record)),
    deployedHosts: () => lease.persist(() => gateway.deployedHosts(claimed)),
    addSecrets(texts) {
      masker.add(texts);
      return lease.persist(() => gateway.addSecrets(claimed, texts));
    },
    logins: credentials.flatMap((credential, index) =>
      credential.type === 'ssh' ? [{ ...credential, name: claimed.spec.credentials[index] }] : [],
    ),
    vaults: credentials.filter((credential) => credential.type === 'vault'),
    hostKeys: () => lease.persist(() => gateway.hostKeys(claimed)),
    addHostKeys: (keys) => lease.persist(() => gateway.addHostKeys(claimed, keys)),
    async addTasks(tasks) {
      const masked = tasks.map((task) => maskTask(masker, task));
      await lease.persist(() => gateway.addTasks(claimed, tasksStored, masked));
      // Only now, so that a batch that is tried again leaves no gap.
      tasksStored += tasks.length;
    },
  };
}
