import { z } from 'zod';

/** How a deploy reached a host, as `plugins/callback/grainyard_access.py` saw it. It is stored data. */
export const accessSchema = z.object({
  groups: z.array(z.string()),
  /** Its connection variables, rendered. A mark stands for the path of each file that was copied. */
  variables: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
  /** The mark of the `~/.ssh/config` that a script wrote. */
  sshConfig: z.string().optional(),
});

export type Access = z.infer<typeof accessSchema>;

/** Texts, by their marks. */
export type Files = Record<string, string>;

/** The hosts that a workflow's run is given. */
export interface BoundHosts {
  hosts: (Access & { name: string })[];
  files: Files;
}

export const FILE_MARK = /<file:([\da-f]{16})>/g;

/** The files that the hosts name, and those that these name in turn. */
export function filesOf(hosts: Access[], all: Files): Files {
  const marksIn = (text: string): string[] => text.match(FILE_MARK) ?? [];
  const marks = new Set(marksIn(JSON.stringify(hosts)));
  for (const mark of marks) for (const inner of marksIn(all[mark] ?? '')) marks.add(inner);
  return Object.fromEntries(Object.entries(all).filter(([mark]) => marks.has(mark)));
}
