import { changeEnvironment } from '../progress/change.ts';
import type { Action } from './options.ts';

export const act: Action = ([idOrName = ''], options) =>
  changeEnvironment(idOrName, options, ({ client, path }) =>
    options.force
      ? client.DELETE('/api/spaces/{space}/environments/force/{id}', { params: { path } })
      : client.DELETE('/api/spaces/{space}/environments/{id}', { params: { path } }),
  );
