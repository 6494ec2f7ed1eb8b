export function pathTo(space: string, ...parts: string[]): string {
  return `/spaces/${[space, ...parts].map(encodeURIComponent).join('/')}`;
}

export function accountPathTo(...parts: string[]): string {
  return ['/account', ...parts.map(encodeURIComponent)].join('/');
}
