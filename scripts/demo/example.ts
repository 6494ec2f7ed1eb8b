import { Refusal } from '../../src/problem.ts';

const ENVIRONMENTS = '/api/spaces/default/environments';
const BLUEPRINT = 'static-site';

interface Server {
  url: string;
  token: string;
}

interface Environment {
  details: { computed_status: string; state: { errors: { message: string }[] } };
}

interface Run {
  id: string;
  grain: string;
  phase: string;
  status: string;
  started_at?: string;
  finished_at?: string;
}

/** Launches the bundled example over HTTP, shows what it does, and ends it whatever happened. */
export async function showExample(server: Server, interrupted: AbortSignal): Promise<void> {
  const body = { blueprint_name: BLUEPRINT };
  console.log(`\nPOST ${ENVIRONMENTS} ${JSON.stringify(body)}`);
  const { id } = await call<{ id: string }>(server, 'POST', ENVIRONMENTS, body);
  const environment = `${ENVIRONMENTS}/${id}`;
  const shown = new Set<string>();
  try {
    await follow(server, environment, { from: 'Launching', to: 'Active' }, shown, interrupted);
    console.log(`\nGET ${environment}/outputs`);
    console.log(JSON.stringify(await call(server, 'GET', `${environment}/outputs`), null, 2));
  } finally {
    console.log(`\nDELETE ${environment}`);
    await call(server, 'DELETE', environment);
    await follow(server, environment, { from: 'Terminating', to: 'Ended' }, shown);
  }
}

async function follow(
  server: Server,
  environment: string,
  { from, to }: { from: string; to: string },
  shown: Set<string>,
  interrupted?: AbortSignal,
): Promise<void> {
  for (;;) {
    if (interrupted?.aborted) throw failure('It was interrupted.');
    const { details } = await call<Environment>(server, 'GET', `${environment}?wait=1`);
    const { runs } = await call<{ runs: Run[] }>(server, 'GET', `${environment}/runs`);
    showProgress(runs, shown);
    if (details.computed_status === from) continue;
    console.log(`The environment is ${details.computed_status}.`);
    if (details.computed_status === to) return;
    throw failure(details.state.errors.map(({ message }) => message).join('\n'));
  }
}

function showProgress(runs: Run[], shown: Set<string>): void {
  const events = runs.flatMap(({ id, grain, phase, status, started_at: start, finished_at: end }) => {
    const label = `${phase.padEnd(8)} ${grain.padEnd(12)}`;
    const took = start && end ? ` in ${((Date.parse(end) - Date.parse(start)) / 1000).toFixed(1)} s` : '';
    return [
      ...(start ? [{ key: `${id} start`, at: start, text: `${label} started` }] : []),
      ...(end ? [{ key: `${id} end`, at: end, text: `${label} ${status}${took}` }] : []),
    ];
  });
  for (const { key, text } of events.sort((a, b) => a.at.localeCompare(b.at))) {
    if (!shown.has(key)) console.log(`  ${text}`);
    shown.add(key);
  }
}

async function call<Reply>(server: Server, method: string, route: string, body?: object): Promise<Reply> {
  const response = await fetch(new URL(route, server.url), {
    method,
    headers: { authorization: `Bearer ${server.token}`, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw failure(`${method} ${route} answered ${String(response.status)}: ${text}`);
  return JSON.parse(text || 'null') as Reply;
}

function failure(message: string): Refusal {
  return new Refusal('conflict', { code: 'demo_failed', message });
}
