import { changeEnvironment } from '../progress/change.ts';
import type { Action } from './options.ts';

export const act: Action = ([idOrName = ''], options) =>
  changeEnvironment(idOrName, options, async ({ client, path }) => {
    await (options.force
      ? client.DELETE('/api/spaces/{space}/environments/force/{id}', { params: { path } })
      : client.DELETE('/api/spaces/{space}/environments/{id}', { params: { path } }));
    return undefined;
  });
