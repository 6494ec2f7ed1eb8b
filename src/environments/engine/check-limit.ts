import type { Problem } from '../../problem.ts';
import { unseal } from '../model/sealed.ts';
import type { LockedEnvironment } from '../store/lock.ts';
import { currentOperation } from '../store/steps.ts';

/** A limit may leave out all hosts of a grain. If it does so for every grain it is mistyped, and fails as it would by hand. */
export async function checkLimit({ tx, keyring, environment }: LockedEnvironment): Promise<Problem[]> {
  const limit = environment.settings.options?.limit;
  if (limit === undefined) return [];
  const steps = await tx.operationStep.findMany({
    where: { operationId: currentOperation(environment) },
    select: { findings: true },
  });
  const leftOut = steps.flatMap(({ findings }) =>
    findings === null ? [] : (unseal(keyring, 'findings', findings).isLeftOut ?? []),
  );
  if (leftOut.length === 0 || leftOut.includes(false)) return [];
  return [
    {
      code: 'no_hosts_matched',
      message: `The limit ${JSON.stringify(limit)} matches no host of the playbooks that were to run.`,
      hint: "Check its spelling. The environment's /introspection lists the hosts.",
    },
  ];
}
