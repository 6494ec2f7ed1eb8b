import { changeEnvironment } from '../progress/change.ts';
import type { Action } from './options.ts';

export const act: Action = ([idOrName = '', ...grains], options) =>
  changeEnvironment(idOrName, options, ({ client, path }) =>
    client.POST('/api/spaces/{space}/environments/{id}/reconcile', {
      params: { path },
      body: { grain_paths: grains },
    }),
  );
