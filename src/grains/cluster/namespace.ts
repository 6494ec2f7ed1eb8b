import { Refusal } from '../../problem.ts';

export function checkNamespace(name: string): string {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name)) return name;
  throw new Refusal('invalid', {
    code: 'invalid_namespace',
    message: `${JSON.stringify(name.slice(0, 100))} cannot be the name of a namespace.`,
    hint: 'Use up to 63 lower-case letters, digits and dashes, with no dash at either end. "| downcase" lowers a value.',
  });
}

/** A pod in the agent's namespace could mount the Secrets that hold other runs' tokens. */
export function refuseAgentNamespace(name: string, agentNamespace: string | undefined): void {
  if (name !== agentNamespace) return;
  throw new Refusal('invalid', {
    code: 'agent_namespace',
    message: `The agent runs in the namespace "${name}", so a grain may not deploy there.`,
    hint: 'Give the grain another "target-namespace".',
  });
}
