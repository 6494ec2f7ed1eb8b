import type { FastifyReply, FastifyRequest } from 'fastify';
import type { DatabaseContext } from '../environments/context.ts';
import { waitForTeardowns } from '../environments/views/environment.ts';
import { Refusal } from '../problem.ts';
import type { Waits } from './waits.ts';

/** Torque's Terraform provider gives up on a request after 120 seconds. */
const WAIT_SECONDS = 110;

export function isFromProvider({ headers }: FastifyRequest): boolean {
  return headers['user-agent'] === 'terraform-provider-torque';
}

/**
 * The provider removes a space, a parameter or a credential as soon as it has asked the environments that use it to
 * end, and does not try again. So a removal that is refused to it is repeated once the teardowns have finished.
 */
export async function removeAfterTeardowns(
  context: DatabaseContext,
  waits: Waits,
  reply: FastifyReply,
  spaceId: number | undefined,
  remove: () => Promise<void>,
): Promise<void> {
  try {
    await remove();
  } catch (error) {
    const isInUse = error instanceof Refusal && error.reason === 'conflict';
    if (!isInUse || !isFromProvider(reply.request)) throw error;
    await waitForTeardowns(context, spaceId, waits(reply, WAIT_SECONDS));
    await reply.request.authorize();
    await remove();
  }
}
