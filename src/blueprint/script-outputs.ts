// A script's outputs are kept among its grain's own, so they are required, masked and stored as those are.

/** The path by which a template reads it. */
export function scriptOutputName(hook: string, name: string): string {
  return `scripts.${hook}.outputs.${name}`;
}

export function parseScriptOutput(output: string): { hook: string; name: string } | undefined {
  const [, hook, name] = /^scripts\.([\w-]+)\.outputs\.(\w+)$/.exec(output) ?? [];
  return hook === undefined || name === undefined ? undefined : { hook, name };
}
