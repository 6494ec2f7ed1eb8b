export function pathTo(space: string, ...parts: string[]): string {
  return `/spaces/${[space, ...parts].map(encodeURIComponent).join('/')}`;
}
