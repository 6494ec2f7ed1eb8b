import { type GrainOutline, invert, type NewStep, reach, withDependents } from '../model/graph.ts';
import { hasFailed } from '../status.ts';

// The order of each operation's steps. These functions are pure.

/** What a launch, an update or a reconcile acts on, by key. */
export interface ChangeScope {
  /** To be deployed, with all that depend on them. */
  deploys: string[];
  /** If a deploy reaches these, they run even though they render as before. */
  forced: string[];
  /** Grains that the revision no longer lists. */
  removals: string[];
}

/**
 * A removed grain is destroyed once nothing depends on it. If that is so from the start it goes first, so that its
 * teardown cannot undo what an added grain deploys in its place. The other removals wait for `removalSteps`.
 */
export function changeSteps(grains: GrainOutline[], { deploys, forced, removals }: ChangeScope): NewStep[] {
  const steps = deploySteps(grains, deploys, new Set(forced));
  const named = new Set(removals);
  const leaving = grains.filter(({ key }) => named.has(key));
  if (leaving.length === 0) return steps;

  const listed = new Set(grains.flatMap(({ isListed, path }) => (isListed ? path : [])));
  // A grain of another kind takes the place of such a one, so its dependents cannot be updated before it has gone.
  const isReplaced = ({ path }: GrainOutline): boolean => listed.has(path);
  // A nested blueprint's exit depends on all of its grains, but needs them only for what depends on it.
  const users = grains.filter(
    (grain) => grain.kind !== 'blueprint' && isStanding(grain) && !named.has(grain.key),
  );
  const inUse = reach(
    users.map(({ key }) => key),
    new Map(grains.map(({ key, outlastedBy }) => [key, outlastedBy])),
  );
  const first = findRemovable(
    grains,
    leaving,
    (dependent, grain) => !inUse.has(dependent.key) || (isReplaced(grain) && dependent.isListed),
  );

  const byKey = new Map(steps.map((step) => [step.key, step]));
  const added = grains.filter((grain) => grain.isListed && !isStanding(grain)).map(({ key }) => key);
  const removing = destroySteps(first).map((step) => {
    // A teardown that keeps failing holds up only the grains that are added.
    const own =
      first.find(({ key, status }) => key === step.key && status !== 'destroy_failed')?.outlastedBy ?? [];
    const after = [...new Set([...added, ...own])].flatMap((key) => byKey.get(key) ?? []);
    for (const deploy of after) deploy.waitingFor += 1;
    return { ...step, releases: [...step.releases, ...after.map(({ key }) => key)] };
  });
  const later = leaving
    .filter((grain) => !first.includes(grain))
    .map(({ key }): NewStep => ({ key, action: 'destroy', waitingFor: 1, releases: [] }));
  return [...removing, ...steps, ...later];
}

/** Once the deploys are over: destroys those of the grains whose former dependents have all been updated or removed. */
export function removalSteps(grains: GrainOutline[], keys: string[]): NewStep[] {
  const named = new Set(keys);
  const leaving = grains.filter(({ key }) => named.has(key));
  const dependents = invert(grains.filter(isStanding), ({ outlastedBy }) => outlastedBy);
  const behind = new Set(
    grains.filter((grain) => grain.isListed && !grain.unwanted && !isClean(grain)).map(({ key }) => key),
  );
  const ready = leaving.filter(
    ({ key }) => ![...reach([key], dependents)].some((other) => behind.has(other)),
  );
  return destroySteps(findRemovable(grains, ready, isClean));
}

/** Turns the graph round: each grain that may have left something behind waits for its dependents. */
export function destroySteps(grains: GrainOutline[]): NewStep[] {
  const remaining = grains.filter(isStanding);
  const dependents = invert(remaining, ({ outlastedBy }) => outlastedBy);
  return remaining.map(({ key, outlastedBy }) => ({
    key,
    action: 'destroy',
    waitingFor: dependents.get(key)?.length ?? 0,
    releases: outlastedBy.filter((other) => dependents.has(other)),
  }));
}

/** An action that several grains declare runs on them in the order in which they were deployed. */
export function actionSteps(grains: GrainOutline[], keys: string[]): NewStep[] {
  const dependencies = new Map(grains.map(({ key, outlastedBy }) => [key, outlastedBy]));
  const named = new Set(keys);
  const ordered = keys.map((key) => ({
    key,
    after: [...reach([key], dependencies)].filter((other) => other !== key && named.has(other)),
  }));
  const releases = invert(ordered, ({ after }) => after);
  return ordered.map(({ key, after }) => ({
    key,
    action: 'action',
    waitingFor: after.length,
    releases: releases.get(key) ?? [],
  }));
}

/**
 * After a change: the grains whose teardown order is to be stored anew. A grain that is as the revision wants has the
 * revision's dependencies. Any other may still use all that it depended on, and, if `attempted`, its new dependencies.
 * This makes no cycle, since an edge is added only towards grains that have nothing but the revision's.
 */
export function changedOutlasting(
  grains: GrainOutline[],
  attempted: ReadonlySet<string>,
): Pick<GrainOutline, 'key' | 'outlastedBy'>[] {
  const before = new Map(grains.map(({ key, outlastedBy }) => [key, outlastedBy]));
  // A grain whose `when` has turned false is of no use to its dependents, and may still be using them.
  const unwanted = new Map(
    grains.filter((grain) => grain.unwanted).map(({ key, dependsOn }) => [key, dependsOn]),
  );
  const usedBy = ({ dependsOn }: GrainOutline): string[] =>
    [...reach(dependsOn, unwanted)].filter((key) => !unwanted.has(key));
  const dropsEdges = grains.filter(isClean).some((grain) => {
    const used = new Set(usedBy(grain));
    return grain.outlastedBy.some((other) => !used.has(other));
  });
  return grains.flatMap((grain) => {
    const { key, outlastedBy } = grain;
    const kept = dropsEdges ? reach(outlastedBy, before) : outlastedBy;
    const after = isClean(grain)
      ? usedBy(grain)
      : [...new Set([...kept, ...(attempted.has(key) ? usedBy(grain) : [])])];
    const wanted = isStanding(grain) ? after : [];
    return wanted.join('\n') === outlastedBy.join('\n') ? [] : [{ key, outlastedBy: wanted }];
  });
}

/** Teardown must come by it. */
export function isStanding({ started, status }: GrainOutline): boolean {
  return started && status !== 'destroyed';
}

/** It is as the revision wants it. */
export function isClean(grain: GrainOutline): boolean {
  return grain.isListed && !grain.unwanted && grain.status === 'deployed' && !hasFailed(grain);
}

/** A step behind a failure that the operation leaves out never starts. */
function deploySteps(all: GrainOutline[], keys: string[], forced: ReadonlySet<string>): NewStep[] {
  const grains = all.filter(({ isListed }) => isListed);
  const dependents = invert(grains, ({ dependsOn }) => dependsOn);
  const reached = withDependents(grains, keys);
  const done = new Set(
    grains
      .filter((grain) => grain.status === 'deployed' && !hasFailed(grain) && !reached.has(grain.key))
      .map(({ key }) => key),
  );
  return grains
    .filter(({ key }) => reached.has(key))
    .map(({ key, dependsOn }) => ({
      key,
      action: 'deploy',
      waitingFor: dependsOn.filter((other) => !done.has(other)).length,
      releases: dependents.get(key) ?? [],
      forced: forced.has(key),
    }));
}

/** The most of the candidates that can go, if each standing dependent must either go too or `letsGo`. */
function findRemovable(
  grains: GrainOutline[],
  candidates: GrainOutline[],
  letsGo: (dependent: GrainOutline, grain: GrainOutline) => boolean,
): GrainOutline[] {
  const going = new Map(candidates.map((grain) => [grain.key, grain]));
  const staying = grains.filter((grain) => isStanding(grain) && !going.has(grain.key));
  // An array's iterator also visits what is added on the way.
  for (const dependent of staying) {
    for (const held of dependent.outlastedBy.flatMap((key) => going.get(key) ?? [])) {
      if (letsGo(dependent, held)) continue;
      going.delete(held.key);
      staying.push(held);
    }
  }
  return [...going.values()];
}
