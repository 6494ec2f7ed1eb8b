import { deepEqual } from 'node:assert/strict';

/**
 * A task that registers `sum`. With `expr` or `grep` in place of the shell, stock Ansible often idles for a second,
 * which the warm runner does not. That would flatter it, and by a different amount in each round.
 */
export const adding = { command: "sh -c 'echo $(({{ number }} + 1))'", register: 'sum' };

/** Three tasks on the control node, which export `result`: one more than `number`. */
export const countingPlaybook = [
  {
    hosts: 'localhost',
    gather_facts: false,
    tasks: [adding, { set_fact: { result: '{{ sum.stdout }}' } }, exportingResult('{{ result }}')],
  },
];

export function exportingResult(result: string): object {
  return { 'torque.collections.export_torque_outputs': { outputs: { result } }, run_once: true };
}

/** Each grain runs site.yml, and is given the result of the one before it when `chained`, or else its own index. */
export function countingBlueprint(count: number, chained: boolean): object {
  const indexes = Array.from({ length: count }, (_, index) => index);
  const resultOf = (index: number): string => `{{ .grains.g${index}.outputs.result }}`;
  const grains = indexes.map((index) => {
    const follows = chained && index > 0;
    const inputs = [{ number: follows ? resultOf(index - 1) : String(index) }];
    const grain = {
      kind: 'ansible',
      'depends-on': follows ? `g${index - 1}` : undefined,
      spec: { source: { path: 'site.yml' }, inputs, outputs: ['result'] },
    };
    return [`g${index}`, grain];
  });
  const outputs = { results: { value: indexes.map(resultOf).join(' ') } };
  return { spec_version: 2, grains: Object.fromEntries(grains), outputs };
}

/** The results of that many grains, in either arrangement. */
export function expectedResults(count: number): string {
  return Array.from({ length: count }, (_, index) => index + 1).join(' ');
}

export function checkResults(count: number): (outputs: unknown) => void {
  return (outputs) => {
    deepEqual(outputs, { results: expectedResults(count) });
  };
}
