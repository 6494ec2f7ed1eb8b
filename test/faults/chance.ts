import { createHash } from 'node:crypto';

export type Chance = ReturnType<typeof chanceOf>;

/** The same seed gives the same choices. When they take effect is up to the machine. */
export function chanceOf(seed: string) {
  let drawn = 0;
  const next = () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    between: (least: number, most: number) => least + next() * (most - least),
    oneIn: (count: number) => next() * count < 1,
    pick: <T>(choices: T[]) => choices[Math.floor(next() * choices.length)],
    shuffle: <T>(items: T[]) =>
      items
        .map((item) => ({ item, place: next() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
