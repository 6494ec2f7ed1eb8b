import fc from 'fast-check';

export interface RandomGrain {
  name: string;
  dependsOn: string[];
  deployFails: boolean;
  /** How many destroys fail before one succeeds. */
  destroyFailures: number;
}

const rarely = fc.nat(5).map((n) => n === 0);

/** A random graph with its failures, the order in which runs finish, and the step at which someone ends it. */
export function scenarios(largest: number) {
  return fc.record({
    grains: fc
      .array(
        fc.record({ edges: fc.array(fc.nat(), { maxLength: 3 }), deployFails: rarely, destroyFails: rarely }),
        { minLength: 1, maxLength: largest, size: 'max' },
      )
      .map((grains): RandomGrain[] =>
        grains.map(({ edges, deployFails, destroyFails }, index) => ({
          name: `g${index}`,
          dependsOn: index === 0 ? [] : [...new Set(edges.map((edge) => `g${edge % index}`))],
          deployFails,
          destroyFailures: Number(destroyFails),
        })),
      ),
    picks: fc.infiniteStream(fc.nat()),
    endAt: fc.nat(2 * largest),
  });
}

/** The grains that must deploy, and those that must at least be tried, when nobody ends the environment early. */
export function expectedToStart(grains: RandomGrain[]) {
  const deployed = new Set<string>();
  return grains
    .filter(({ name, dependsOn, deployFails }) => {
      const starts = dependsOn.every((other) => deployed.has(other));
      if (starts && !deployFails) deployed.add(name);
      return starts;
    })
    .map(({ name }) => name);
}
