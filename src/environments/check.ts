import { credentialNames, missingCredential } from '../access/credentials.ts';
import { parameterNames } from '../access/parameters.ts';
import type { Mention } from '../blueprint/read.ts';
import type { Blueprint } from '../blueprint/model.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import { findBlueprint, type Home } from '../catalog/blueprints.ts';
import { listRepositories } from '../catalog/repositories.ts';
import type { Space } from '../db/generated/client.ts';
import type { Problem } from '../problem.ts';
import { isFallback, loadRouter } from './agents/routing.ts';
import { readOnce } from './read-once.ts';
import type { Yard } from './yard.ts';

/** A blueprint in one of the space's repositories, or given inline. */
export type BlueprintChoice =
  | { name: string; repository?: string; branch?: string; tag?: string; commit?: string; content?: undefined }
  | { name: string; content: Uint8Array };

export interface Checked extends Verdict {
  name: string;
  content: Uint8Array;
  home?: Home;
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

export async function checkBlueprint(yard: Yard, space: Space, choice: BlueprintChoice): Promise<Checked> {
  const file = choice.content === undefined ? await findBlueprint(yard.catalog, space, choice) : choice;
  return { ...file, ...(await checkContent(yard, space, file.content)) };
}

export async function checkContent(yard: Yard, space: Space, content: Uint8Array): Promise<Verdict> {
  const { blueprint, errors, warnings, mentions } = readOnce(content);
  const lacks = await findMissing(yard, space, mentions);
  const missing = lacks.filter((problem) => !isFallback(problem));
  return { blueprint, errors, warnings, missing, fallbacks: lacks.filter(isFallback) };
}

async function findMissing(yard: Yard, space: Space, mentions: Mention[]): Promise<Problem[]> {
  const { prisma } = yard.db;
  const ifMentioned = <T>(type: Mention['type'], load: () => Promise<T[]>): Promise<T[]> =>
    mentions.some((mention) => mention.type === type) ? load() : Promise.resolve([]);
  const repositories = (await ifMentioned('repository', () => listRepositories(yard.catalog, space))).map(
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
  return mentions.flatMap((mention) => {
    const problem = lack(mention);
    return problem ? [{ ...problem, line: mention.line, column: mention.column }] : [];
  });
}
