import { unwrap } from '../../client/index.ts';
import { changeEnvironment } from '../progress/change.ts';
import type { Action } from './options.ts';

export const act: Action = ([idOrName = '', ...grains], options) =>
  changeEnvironment(idOrName, options, async ({ client, path }) => {
    const request = { params: { path }, body: { grain_paths: grains } };
    return (await unwrap(client.POST('/api/spaces/{space}/environments/{id}/reconcile', request)))
      .operation_id;
  });
