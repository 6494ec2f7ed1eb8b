import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../grains/sdk/run.ts';

/** A launch may give any number of tags, and a process's environment has a size limit. The file has them all. */
const MOST_VARIABLES = 60;

/** The environment variables that tell a run's commands its tags. */
export function tagVariables(tags: Run['tags'], scratch: string): Record<string, string> {
  const file = join(scratch, 'tags.json');
  writeFileSync(file, JSON.stringify(Object.fromEntries(tags)), { mode: 0o600 });
  const variables: Record<string, string> = { GRAINYARD_TAGS_FILE: file };
  // The system's and the account's tags come first, so a launch cannot replace one through a similar name.
  for (const [name, value] of [...tags].slice(0, MOST_VARIABLES))
    variables[`GRAINYARD_TAG_${name.replace(/\W/g, '_').toUpperCase()}`] ??= value;
  return variables;
}
