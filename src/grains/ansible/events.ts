import { z } from 'zod';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { readEnd } from '../sdk/files.ts';

const largestRead = 4 * 1024 * 1024;

/** Where a task ran, as `plugins/callback/grainyard_places.py` saw it. */
export const placeSchema = z.object({
  ranOn: z.enum(['control_node', 'managed_node', 'unknown']),
  connection: z.string().nullable(),
  delegatedTo: z.string().nullable(),
  interpreter: z.string().nullable(),
});

/** What `plugins/callback/grainyard_events.py` writes. */
const eventSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('play'), hosts: z.string() }),
  z.object({ event: z.literal('no_hosts') }),
  z.object({
    event: z.literal('failure'),
    unreachable: z.boolean(),
    task: z.string(),
    host: z.string(),
    message: z.string(),
    otherHosts: z.number(),
    ...placeSchema.shape,
  }),
]);

export type AnsibleEvent = z.infer<typeof eventSchema>;
export type TaskFailure = Extract<AnsibleEvent, { event: 'failure' }>;

/** There are none when Ansible stopped before its first play, or only listed or checked the playbook. */
export async function readEvents(path: string): Promise<AnsibleEvent[]> {
  const lines = (await readEnd(path, largestRead))?.text.split('\n') ?? [];
  return lines.flatMap((line) => eventSchema.safeParse(parseJsonText(line)).data ?? []);
}
