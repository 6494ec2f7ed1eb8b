import { type OperationRequest, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import type { OnceHeaders } from '../../ui/use-submit.tsx';
import { useEnvironmentRef } from '../queries.ts';

/** The function gives the operation's id. It is for `useSubmit`, or a form's action. */
export function useStartOperation(): (request: OperationRequest, headers: OnceHeaders) => Promise<string> {
  const params = { path: useEnvironmentRef() };
  return async (body, headers) =>
    (await unwrap(api().POST('/api/spaces/{space}/environments/{id}/operations', { params, headers, body })))
      .id;
}
