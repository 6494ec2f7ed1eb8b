import { runGrain } from '../../support/grain.ts';
import { pathWithSshpass } from '../../support/sshd.ts';
import { defaultAnsible } from '../../support/tools.ts';

type Remote = Parameters<typeof runGrain>[0] & {
  /** Each must name the port of a server that the test started. */
  hosts?: Record<string, object>;
  play?: object;
  tasks: object[];
};

export const exporting = (outputs: object | string) => ({
  'torque.collections.export_torque_outputs': { outputs },
});

/** Runs one play on all the hosts, with the real ssh. */
export function runRemote({ hosts, play, tasks, bin = defaultAnsible.bin, ...grain }: Remote) {
  // The machine's Python may be too new for the oldest Ansible's modules.
  const vars = { ansible_python_interpreter: `${bin}/python3` };
  const inventory = hosts ? `inventory-file: ${JSON.stringify({ all: { hosts, vars } })}\n` : '';
  return runGrain({
    ...grain,
    spec: inventory + (grain.spec ?? ''),
    files: {
      'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks, ...play }]),
      ...(grain.files as object),
    },
    env: { PATH: pathWithSshpass(bin), ANSIBLE_SSH_EXECUTABLE: 'ssh', ...grain.env },
  });
}
