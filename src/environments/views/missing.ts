import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { isFallback } from '../../agents/routing.ts';
import type { Mention } from '../../blueprint/read.ts';
import type { BlueprintListing } from '../../catalog/listings.ts';
import type { Space } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { missingFinder, readOnce } from '../planning/check.ts';

/** What each blueprint names and the space lacks, and so would refuse its launch. */
export async function checkListings(
  context: ServerContext,
  space: Space,
  listings: BlueprintListing[],
): Promise<Map<BlueprintListing, Problem[]>> {
  const files = await context.db.prisma.blueprint.findMany({
    where: { repository: { spaceId: space.id }, path: { in: listings.map(({ path }) => path) } },
    select: { path: true, content: true, repository: { select: { name: true } } },
  });
  const mentions = new Map<string, Mention[]>();
  for (const { path, content, repository } of files) {
    mentions.set(`${repository.name}/${path}`, readOnce(content).mentions);
    await yieldToEventLoop();
  }
  const findMissing = await missingFinder(context, space, [...mentions.values()].flat());
  return new Map(
    listings.map((listing) => {
      const own = mentions.get(`${listing.repositoryName}/${listing.path}`) ?? [];
      return [listing, findMissing(own).filter((problem) => !isFallback(problem))];
    }),
  );
}
