import { z } from 'zod';
import { entriesSchema, textSchema } from '../../blueprint/fields.ts';
import { asText } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import type { Placement } from '../../protocol/pods.ts';
import { type KubernetesConfig, namespacesOf } from './config.ts';

/** The agent and the Job controller find their objects by these. */
const RESERVED_LABEL = /^(grainyard\/|batch\.kubernetes\.io\/|controller-uid$|job-name$)/;

const name = textSchema.transform((text) => text.trim() || undefined).optional();
const pairs = entriesSchema.transform((entries) =>
  Object.fromEntries(entries.map((entry) => [entry.name, asText(entry.value ?? '')])),
);
const toleration = z.strictObject({
  ...{ key: name, operator: name, value: name, effect: name },
  tolerationSeconds: textSchema.transform(Number).pipe(z.int()).optional(),
});
const keysSchema = z.object({
  ...{ 'service-account': name, 'runner-namespace': name, image: name },
  ...{ 'node-selector': pairs, 'pod-labels': pairs, 'pod-annotations': pairs },
  tolerations: z.array(toleration).default([]),
});

export type PodPlacement = Pick<
  KubernetesConfig,
  'namespace' | 'serviceAccount' | 'image' | 'nodeSelector' | 'podLabels' | 'podAnnotations' | 'tolerations'
>;

/** Lays what a grain asks for over the agent's settings, or throws a `Refusal`. Pure. */
export function placePod(
  config: KubernetesConfig,
  agentAccount: string,
  placement: Placement = { keys: {} },
): PodPlacement {
  const { allow } = config;
  const asked = readKeys(placement);
  const namespace = asked['runner-namespace'] ?? config.namespace;
  const serviceAccount = asked['service-account'] ?? config.serviceAccount;
  const image = placement.image ?? asked.image ?? config.image;
  const account = `${namespace}/${serviceAccount}`;

  requireAllowed('namespaces', 'namespace', [namespace], namespacesOf(config));
  if (account === agentAccount)
    throw notAllowed(
      `A run cannot have the agent's own service account, ${account}.`,
      'Give runs an account of their own.',
    );
  const accounts = allow.serviceAccounts.map((each) =>
    each.includes('/') ? each : `${config.namespace}/${each}`,
  );
  requireAllowed(
    'serviceAccounts',
    'service account',
    [account],
    [`${namespace}/${config.serviceAccount}`, ...accounts],
  );
  requireAllowed('images', 'image', [image], [config.image, ...allow.images]);
  // With no key, it tolerates every taint.
  requireAllowed(
    'tolerations',
    'toleration',
    asked.tolerations.map(({ key = '*' }) => key),
    allow.tolerations,
  );

  const reserved = Object.keys(asked['pod-labels']).find((key) => RESERVED_LABEL.test(key));
  if (reserved !== undefined)
    throw notAllowed(
      `The pod label "${reserved}" is set by the agent or by Kubernetes.`,
      'Remove it from "pod-labels".',
    );
  requireAllowed('nodeSelectors', 'node selector', spelt(asked['node-selector']), allow.nodeSelectors);
  requireAllowed('podLabels', 'pod label', spelt(asked['pod-labels']), allow.podLabels);
  requireAllowed('podAnnotations', 'pod annotation', spelt(asked['pod-annotations']), allow.podAnnotations);

  return {
    ...{ namespace, serviceAccount, image },
    nodeSelector: add(config.nodeSelector, asked['node-selector']),
    podLabels: add(config.podLabels, asked['pod-labels']),
    podAnnotations: add(config.podAnnotations, asked['pod-annotations']),
    tolerations: [...config.tolerations, ...asked.tolerations],
  };
}

function readKeys({ keys, refusal }: Placement): z.output<typeof keysSchema> {
  if (refusal) throw new Refusal('invalid', refusal);
  const parsed = keysSchema.safeParse(keys);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => ({
    code: 'invalid_value',
    message: `"${path.join('.')}" under the grain's "agent" is not valid: ${message}`,
  }));
  throw new Refusal('invalid', problems);
}

function requireAllowed(
  setting: keyof KubernetesConfig['allow'],
  what: string,
  asked: string[],
  allowed: string[],
): void {
  const isAllowed = (text: string): boolean =>
    allowed.some((entry) => (entry.endsWith('*') ? text.startsWith(entry.slice(0, -1)) : text === entry));
  const refused = asked.find((text) => !isAllowed(text));
  if (refused === undefined) return;
  throw notAllowed(
    `The agent does not allow the ${what} "${refused}".`,
    `Remove it from the blueprint, or have it added to allow.${setting} in the agent's settings.`,
  );
}

/** What the agent sets on every pod may be what its network policies or its nodes go by. */
function add(own: Record<string, string>, asked: Record<string, string>): Record<string, string> {
  const clash = Object.keys(own).find((key) => Object.hasOwn(asked, key) && asked[key] !== own[key]);
  if (clash === undefined) return { ...asked, ...own };
  throw notAllowed(
    `The agent gives every pod its own value for "${clash}".`,
    'Remove that key from the blueprint.',
  );
}

function spelt(map: Record<string, string>): string[] {
  return Object.entries(map).map(([key, value]) => `${key}=${value}`);
}

function notAllowed(message: string, hint: string): Refusal {
  return new Refusal('forbidden', { code: 'placement_not_allowed', message, hint });
}
