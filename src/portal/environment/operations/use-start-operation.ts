import { useRef } from 'react';
import { type OperationRequest, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { useEnvironmentRef } from '../queries.ts';

/** The function gives the operation's id. Sending the same request again after a lost reply starts nothing more. */
export function useStartOperation(): (request: OperationRequest) => Promise<string> {
  const path = useEnvironmentRef();
  const unanswered = useRef<{ text: string; key: string }>(undefined);
  return async (body) => {
    const text = JSON.stringify(body);
    // `crypto.randomUUID` is missing over plain HTTP.
    if (unanswered.current?.text !== text)
      unanswered.current = { text, key: crypto.getRandomValues(new Uint32Array(4)).join('-') };
    const params = { path, header: { 'idempotency-key': unanswered.current.key } };
    const { id } = await unwrap(
      api().POST('/api/spaces/{space}/environments/{id}/operations', { params, body }),
    );
    unanswered.current = undefined;
    return id;
  };
}
