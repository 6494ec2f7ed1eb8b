import { Prisma } from '../db/generated/client.ts';

/**
 * Holds for a grain `g` whose record may be the only one of things that still exist: teardown did not get to it, it
 * has state that no destroy has run on, as with `mode: no-termination`, or state came after its run had closed.
 */
export const MAY_REMAIN = Prisma.sql`((g.started AND g.status <> 'destroyed') OR EXISTS (
  SELECT FROM runs saver JOIN states s ON s.run_id = saver.id
  WHERE saver.environment_id = g.environment_id AND saver.grain_path = g.path AND (s.recovery OR NOT EXISTS (
    SELECT FROM runs WHERE environment_id = g.environment_id AND grain_path = g.path
      AND phase = 'destroy' AND status = 'succeeded'))))`;

/** Holds for an environment `e` of which nothing may remain. */
export const TORN_DOWN = Prisma.sql`NOT EXISTS (SELECT FROM grains g WHERE g.environment_id = e.id AND ${MAY_REMAIN})`;
