import envPaths from 'env-paths';
import type { Settings } from './settings.ts';

/** What isolated runs must not see beside their agent's data directory. Another server or agent may use a default one. */
export function secretPaths({ tlsKey }: Pick<Settings, 'tlsKey'>): string[] {
  const defaults = ['grainyard', 'grainyard-agent'].map((name) => envPaths(name, { suffix: '' }).data);
  return tlsKey === undefined ? defaults : [...defaults, tlsKey];
}
