const MIB = 1024 * 1024;

/** Reading and rendering run on the server's one thread, so all the work that a file can ask for has a bound. */
export const LIMITS = {
  fileBytes: MIB,
  grains: 1000,
  retries: 100,
  nestingLevels: 10,
  nameLength: 255,
  /** Of lists and maps, in YAML and in supplied JSON. */
  depth: 64,
  entriesPerCollection: 10_000,
  yamlTokens: 300_000,
  aliasedValues: 100_000,
  aliasedCharacters: 2 * MIB,
  expressionsPerTemplate: 1000,
  expressionLength: 10_000,
  variablesPerTemplate: 2000,
  expressionsPerFile: 30_000,
  renderedCharacters: 8 * MIB,
  renderMilliseconds: 750,
  patternMilliseconds: 500,
  /** Errors that are listed, and likewise warnings. */
  problems: 100,
} as const;

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}
