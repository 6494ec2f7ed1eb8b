import { parse } from 'yaml';
import { z } from 'zod';
import { Refusal } from '../problem.ts';

export const LONGEST_KUBECONFIG = 2 ** 18;

const fields = z.record(z.string(), z.unknown());
const name = z.union([z.string(), z.number()]).transform(String);
const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const kubeconfigSchema = z.object({
  'current-context': name.nullish(),
  clusters: listOf(z.object({ name, cluster: z.looseObject({ server: z.string().min(1) }) })),
  users: listOf(z.object({ name, user: fields.nullish() })),
  contexts: listOf(
    z.object({ name, context: z.object({ cluster: name, user: name.nullish(), namespace: name.nullish() }) }),
  ),
});

export type Kubeconfig = z.output<typeof kubeconfigSchema>;

/** `subject` starts a message, as in `The credential "staging"`. No message quotes the text, which holds secrets. */
export function parseKubeconfig(text: string, subject: string, path?: string): Kubeconfig {
  const refuse = (fault: string): Refusal =>
    new Refusal('invalid', {
      code: 'invalid_kubeconfig',
      message: `${subject} is not a kubeconfig: ${fault}.`,
      hint: 'Give the text that "kubectl config view --minify --flatten" prints, and not the path of a file.',
      path,
    });
  if (text.length > LONGEST_KUBECONFIG) throw refuse('it is over the limit of 256 KiB');
  let document: unknown;
  try {
    document = parse(text, { merge: true, logLevel: 'error' });
  } catch {
    throw refuse('it is neither YAML nor JSON');
  }
  const { data, error } = kubeconfigSchema.safeParse(document);
  const place = error?.issues[0]?.path.join('.');
  if (!data) throw refuse(place ? `"${place}" is missing or has the wrong type` : 'it is not a map');
  if (data.contexts.length === 0) throw refuse('it has no "contexts"');
  return data;
}

/** The texts to mask in a kubeconfig's user. Masking every line of the file would hide `apiVersion: v1` in every log. */
export function secretsOfUser(user: Record<string, unknown>): string[] {
  const provider = z.object({ config: fields }).safeParse(user['auth-provider']).data?.config ?? {};
  const variables = z
    .object({ env: z.array(z.object({ name: z.string(), value: z.unknown() })) })
    .safeParse(user.exec).data?.env;
  return [
    ...Object.entries({ ...user, ...provider }),
    ...(variables ?? []).map((each) => [each.name, each.value]),
  ]
    .filter(([key]) => /(token|password|secret|key|key-data)$/i.test(String(key)) && key !== 'client-key')
    .flatMap(([, value]) => (typeof value === 'string' ? value : []));
}
