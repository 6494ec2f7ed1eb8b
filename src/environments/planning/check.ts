import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { credentialNames, missingCredential } from '../../access/credentials.ts';
import { parameterNames } from '../../access/parameters.ts';
import { isFallback, loadRouter } from '../../agents/routing.ts';
import type { Blueprint } from '../../blueprint/model.ts';
import { type Mention, readBlueprint, type Reading } from '../../blueprint/read.ts';
import { didYouMean } from '../../blueprint/suggest.ts';
import { type BlueprintOrigin, findBlueprint } from '../../catalog/blueprints.ts';
import { listRepositories } from '../../catalog/repositories.ts';
import type { Space } from '../../db/generated/client.ts';
import { kinds } from '../../grains/kinds.ts';
import { parseStored, stringifyStored } from '../../json-text.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';

/** A blueprint in one of the space's repositories, or given inline. */
export type BlueprintChoice =
  | { name: string; repository?: string; branch?: string; tag?: string; commit?: string; content?: undefined }
  /** With a `home`, it is an environment file of that repository. */
  | { name: string; content: Uint8Array; home?: BlueprintOrigin };

export interface Checked extends Verdict {
  name: string;
  content: Uint8Array;
  home?: BlueprintOrigin;
}

export interface Verdict {
  /** Present when there are no errors. */
  blueprint?: Blueprint;
  errors: Problem[];
  warnings: Problem[];
  /** What it names and the space lacks: a warning when validating, a refusal when launching. */
  missing: Problem[];
  /** The agents that it names, whose runs the space's fallback would take. */
  fallbacks: Problem[];
}

/** A workflow was named where only an ordinary blueprint will do. */
export class IsWorkflow extends Refusal {
  constructor(name: string) {
    super('invalid', {
      code: 'is_workflow',
      message: `"${name}" is a workflow. It runs once, so it cannot be nested or kept as an environment.`,
      hint: 'Run it with POST /environments.',
    });
  }
}

export async function checkBlueprint(
  context: ServerContext,
  space: Space,
  choice: BlueprintChoice,
): Promise<Checked> {
  const file = choice.content === undefined ? await findBlueprint(context.catalog, space, choice) : choice;
  return { ...file, ...(await checkContent(context, space, file.content)) };
}

export async function checkContent(
  context: ServerContext,
  space: Space,
  content: Uint8Array,
): Promise<Verdict> {
  const { blueprint, errors, warnings, mentions } = readOnce(content);
  const lacks = (await missingFinder(context, space, mentions))(mentions);
  const missing = lacks.filter((problem) => !isFallback(problem));
  return { blueprint, errors, warnings, missing, fallbacks: lacks.filter(isFallback) };
}

/** Reads what the space has once, and gives the function that says which of these mentions it lacks. */
export async function missingFinder(
  context: ServerContext,
  space: Space,
  mentions: Mention[],
): Promise<(some: Mention[]) => Problem[]> {
  const { prisma } = context.db;
  const ifMentioned = <T>(type: Mention['type'], load: () => Promise<T[]>): Promise<T[]> =>
    mentions.some((mention) => mention.type === type) ? load() : Promise.resolve([]);
  const repositories = (await ifMentioned('repository', () => listRepositories(context.catalog, space))).map(
    ({ name }) => name,
  );
  const parameters = await ifMentioned('parameter', () => parameterNames(prisma, space.id));
  const credentials = await ifMentioned('credential', () => credentialNames(prisma, space.id));
  const router = await loadRouter(prisma, space);

  const lack = ({ type, name }: Mention): Problem | undefined => {
    switch (type) {
      case 'repository':
        if (repositories.includes(name)) return undefined;
        return {
          code: 'repository_not_found',
          message: `The space has no repository "${name}".`,
          hint: didYouMean(name, repositories) ?? 'Connect it under that name, or change "store".',
        };
      case 'parameter':
        if (parameters.some((known) => known.toLowerCase() === name.toLowerCase())) return undefined;
        return {
          code: 'parameter_not_found',
          message: `Neither the space nor the account has a parameter "${name}".`,
          hint: didYouMean(name, parameters) ?? 'Create it. A template can also read it with "| default".',
        };
      case 'credential':
        return credentials.includes(name) ? undefined : missingCredential(name, credentials);
      case 'agent': {
        const routing = router(name);
        return routing.agent === undefined ? routing.error : (routing.mistyped ?? routing.warning);
      }
    }
  };
  return (some) =>
    some.flatMap((mention) => {
      const problem = lack(mention);
      return problem ? [{ ...problem, line: mention.line, column: mention.column }] : [];
    });
}

const MOST_CHARACTERS = 4 * 1024 * 1024;

/** As JSON, which gives each caller a copy of its own, and has a size. */
const readings = new LRUCache<string, string>({
  maxSize: MOST_CHARACTERS,
  sizeCalculation: (json) => json.length,
});

/** Reading is a third of a launch, and the same files are launched again and again. */
export function readOnce(content: Uint8Array): Reading {
  const digest = createHash('sha256').update(content).digest('base64');
  const json = readings.get(digest) ?? stringifyStored(readBlueprint(content, kinds));
  readings.set(digest, json);
  return parseStored(json) as Reading;
}
