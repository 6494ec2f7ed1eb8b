import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { readBlueprint, type Reading } from '../blueprint/read.ts';
import { listNames } from '../blueprint/suggest.ts';
import { kinds } from '../grains/kinds.ts';
import { parseStored } from '../json-text.ts';
import type { Problem } from '../problem.ts';
import type { BlueprintFile } from './blueprint-files.ts';

/** What lists show of a blueprint. */
export type Findings = Pick<Reading, 'outline' | 'errors' | 'warnings'>;

/** The content of the `summary` column. */
export type Summary = Findings & Pick<BlueprintFile, 'blobId' | 'unread'>;

export interface SummarisedFile extends BlueprintFile {
  summary: Summary;
}

export const NOT_A_BLUEPRINT: Problem = {
  code: 'environment_file',
  path: 'environment',
  message:
    'The file has an "environment", so it describes one environment and is not launched as a blueprint.',
  hint: 'Commit it under environments/ and register it, or remove that key.',
};

export async function summariseFiles(files: BlueprintFile[]): Promise<SummarisedFile[]> {
  const pathsByName = new Map<string, string[]>();
  for (const { name, path } of files) pathsByName.set(name, [...(pathsByName.get(name) ?? []), path]);

  const summarised: SummarisedFile[] = [];
  for (const file of files) {
    const { blueprint, outline, errors, warnings } = file.unread
      ? onlyError(file.unread)
      : readBlueprint(file.content, kinds);
    const clashes = nameClashes(file, pathsByName.get(file.name) ?? []);
    if (blueprint?.environment) errors.push(NOT_A_BLUEPRINT);
    const { blobId, unread } = file;
    summarised.push({
      ...file,
      summary: { outline, errors: [...clashes, ...errors], warnings, blobId, unread },
    });
    await yieldToEventLoop();
  }
  return summarised;
}

export function parseSummary(text: string): Summary {
  return parseStored(text) as Summary;
}

function onlyError(problem: Problem): Omit<Reading, 'mentions'> {
  return { outline: { inputs: [], outputs: [], grains: [] }, errors: [problem], warnings: [] };
}

function nameClashes({ name, path }: BlueprintFile, namesakes: string[]): Problem[] {
  const others = namesakes.filter((other) => other !== path);
  if (others.length === 0) return [];
  return [
    {
      code: 'duplicate_blueprint',
      message: `The name "${name}" also belongs to ${listNames(others)}.`,
      hint: 'A blueprint is named by its file name alone, whatever its folder. Rename one of the files.',
      path,
    },
  ];
}
