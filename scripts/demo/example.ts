import { type Client, type Environment, unwrap } from '../../src/client/index.ts';
import { followProgress } from '../../src/cli/progress/follow.ts';
import { readEnvironment, readOutputs } from '../../src/cli/progress/outcome.ts';
import { Refusal } from '../../src/problem.ts';

const space = 'default';
const ENVIRONMENTS = `/api/spaces/${space}/environments`;

/** Launches the bundled example over HTTP, shows what it does, and ends it whatever happened. */
export async function showExample(client: Client, interrupted: AbortSignal): Promise<void> {
  const body = { blueprint_name: 'static-site' };
  console.log(`\nPOST ${ENVIRONMENTS} ${JSON.stringify(body)}`);
  const { id } = await unwrap(
    client.POST('/api/spaces/{space}/environments', { params: { path: { space } }, body }),
  );
  const target = { client, path: { space, id } };
  try {
    requireStatus(await followProgress(target, { signal: interrupted }), 'Active');
    console.log(`\nGET ${ENVIRONMENTS}/${id}/outputs`);
    console.log(JSON.stringify(await readOutputs(target), null, 2));
  } catch (error) {
    throw interrupted.aborted ? failure('It was interrupted.') : error;
  } finally {
    const before = await readEnvironment(target);
    console.log(`\nDELETE ${ENVIRONMENTS}/${id}`);
    await client.DELETE('/api/spaces/{space}/environments/{id}', { params: { path: target.path } });
    requireStatus(await followProgress(target, { before }), 'Ended');
  }
}

function requireStatus({ details }: Environment, wanted: string): void {
  console.log(`The environment is ${details.computed_status}.`);
  if (details.computed_status !== wanted)
    throw failure(details.state.errors.map(({ message }) => message).join('\n'));
}

function failure(message: string): Refusal {
  return new Refusal('conflict', { code: 'demo_failed', message });
}
