import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { z } from 'zod';
import { Refusal } from '../../problem.ts';

const text = z.string().min(1);
const texts = z.array(text).default([]);
const map = z.record(z.string(), z.string()).default({});
/** Passed to Kubernetes, which checks it. */
const object = z.record(z.string(), z.unknown());

const configSchema = z.strictObject({
  /** Grainyard's own, at the agent's release. */
  image: text,
  namespace: text,
  serviceAccount: text,
  startSeconds: z.int().min(1).max(86_400).default(300),
  /** Terraform's state may hold paths under it. */
  dataDir: z.string().startsWith('/').default('/var/lib/grainyard'),
  imagePullSecrets: texts,
  nodeSelector: map,
  podLabels: map,
  podAnnotations: map,
  tolerations: z.array(object).default([]),
  resources: object.default({}),
  securityContext: object.default({
    runAsNonRoot: true,
    runAsUser: 1000,
    seccompProfile: { type: 'RuntimeDefault' },
  }),
  /** What a blueprint may ask for. But for a namespace, an entry that ends in "*" allows all that start so. */
  allow: z
    .strictObject({
      namespaces: z.array(z.string().regex(/^[a-z\d-]+$/, 'expected the name of one namespace')).default([]),
      ...{ serviceAccounts: texts, images: texts, nodeSelectors: texts },
      ...{ tolerations: texts, podLabels: texts, podAnnotations: texts },
    })
    .prefault({}),
  cluster: z
    .strictObject({
      url: z.url({ protocol: /^https$/ }).optional(),
      /** Holds `token` and `ca.crt`. */
      credentials: text.default('/var/run/secrets/kubernetes.io/serviceaccount'),
    })
    .prefault({}),
});

export type KubernetesConfig = z.output<typeof configSchema>;

export async function readConfig(file: string): Promise<KubernetesConfig> {
  const refusal = (messages: string[]): Refusal =>
    new Refusal(
      'invalid',
      messages.map((message) => ({ code: 'invalid_setting', message: `${file}: ${message}` })),
    );
  const given: unknown = await readFile(file, 'utf8')
    .then((yaml): unknown => parse(yaml))
    .catch((error: unknown) => {
      throw refusal([(error as Error).message]);
    });
  const parsed = configSchema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw refusal(
    parsed.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')),
  );
}

export function namespacesOf({ namespace, allow }: KubernetesConfig): string[] {
  return [...new Set([namespace, ...allow.namespaces])];
}
