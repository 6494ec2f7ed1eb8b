import { z } from 'zod';
import { urlOf } from '../../catalog/environment-files.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { listHeldFiles, listHolds, resumeEnvironments } from '../../environments/store/holds.ts';
import type { Api } from '../route.ts';
import { done } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Operations'];
const config = { permission: 'account_admin' } as const;

const holds = z
  .object({
    environments: z.array(
      z.object({
        id: z.string(),
        name: z.string(),
        space_name: z.string(),
        runs_held: z.boolean(),
        end_held: z.boolean(),
        schedules_held: z.boolean(),
        scheduled_end_time: z.iso.datetime().nullable(),
      }),
    ),
    environment_files: z.array(z.object({ url: z.string(), space_name: z.string() })),
  })
  .meta({ id: 'RestoreHolds' });

export function restoreRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  api.get(
    '/settings/restore',
    {
      config,
      schema: {
        operationId: 'listRestoreHolds',
        summary: 'List the environments that are held because the database was restored',
        tags,
        response: { 200: holds, ...errorReplies() },
      },
    },
    async () => ({
      environments: (await listHolds(prisma)).map((hold) => ({
        id: hold.id,
        name: hold.name,
        space_name: hold.space.name,
        runs_held: hold.runsHeld,
        end_held: hold.endHeld,
        schedules_held: hold._count.schedules > 0,
        scheduled_end_time: hold.scheduledEndAt?.toISOString() ?? null,
      })),
      environment_files: (await listHeldFiles(prisma)).map((file) => ({
        url: urlOf(file),
        space_name: file.space.name,
      })),
    }),
  );

  api.post(
    '/settings/restore/resume',
    {
      config,
      schema: {
        operationId: 'resumeAfterRestore',
        summary: 'Let the held runs and schedules start, and the held environments end when they are due',
        tags,
        response: { 200: done, ...errorReplies() },
      },
    },
    async () => {
      await resumeEnvironments(prisma);
      return {};
    },
  );
}
