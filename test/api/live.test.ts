import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { createLogWriter } from '../../src/agent/log-writer.ts';
import { createMasker } from '../../src/masking/masker.ts';
import { LOG_HEAD_BYTES, LOG_TAIL_BYTES } from '../../src/protocol/messages.ts';
import { HEAD_TASKS, TAIL_TASKS } from '../../src/runs/store/tasks.ts';
import { blueprint, nestedGrain, shellGrain } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const MIB = 2 ** 20;
const grain = (dependsOn?: string) => shellGrain('true', { destroy: 'true', dependsOn });
const files = {
  'blueprints/one.yaml': blueprint({ grains: { db: grain() } }),
  'blueprints/outer.yaml': blueprint({
    grains: { app: nestedGrain('one'), web: grain('app'), extra: { ...grain(), when: 'false' } },
  }),
};

/** Two servers on one database, with no agent. */
let first: TestServer, second: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let agent: ReturnType<typeof standInFor>;

beforeAll(async () => {
  first = await startTestServer({ concurrency: 0 });
  const { databaseUrl, secretKey, adminToken } = first.options;
  second = await startTestServer({ databaseUrl, secretKey, adminToken, concurrency: 0 });
  space = await first.createSpace(files);
  agent = standInFor(first);
});

function open(server: TestServer, path: string, headers = {}) {
  return fetch(server.url() + path, { headers: { authorization: `Bearer ${server.token}`, ...headers } });
}

const bytesOf = async (response: Promise<Response>) => Buffer.from(await (await response).arrayBuffer());
const digest = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

/** Reads that many events, or all, and cuts the connection. */
async function readEvents(response: Response, most = Infinity) {
  const events = [];
  let rest = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const frames = (rest + text).split('\n\n');
    rest = frames.pop();
    for (const frame of frames.filter((each) => !each.startsWith(':'))) {
      const event = JSON.parse(/^data: (.*)$/m.exec(frame)[1]);
      expect(frame).toContain(`${event.id ? `id: ${event.id}\n` : ''}event: ${event.type}\n`);
      if (events.push(event) === most) return events;
    }
  }
  return events;
}

async function startRun() {
  const environment = await space.launch('one');
  const run = await agent.claim((await environment.runs())[0].id);
  return { run, path: `${environment.path}/runs/${run.id}` };
}

test('events resume on either server with no gap or repeat, in the words of the API, and are the feed', async () => {
  const environment = await space.launch('outer');
  const path = `${environment.path}/events`;
  const whole = readEvents(await open(second, path));
  const hopping = (async () => {
    const seen = [];
    for (let turn = 0; seen.at(-1)?.type !== 'end'; turn++) {
      const last = seen.at(-1)?.id ?? '0';
      const response =
        turn % 2
          ? open(first, `${path}?after=${last}`)
          : open(second, `${path}?after=0`, { 'last-event-id': last });
      seen.push(...(await readEvents(await response, 3)));
    }
    return seen;
  })();
  await agent.work(environment, () => ({}));
  await first.call('DELETE', environment.path);
  await agent.work(environment, () => ({}));

  const events = await whole;
  expect(await hopping).toEqual(events);
  const statuses = (type: string, path?: string) =>
    events.filter((event) => event.type === type && event.grain === path).map(({ status }) => status);
  expect(statuses('environment')).toEqual(['Launching', 'Active', 'Terminating', 'Ended']);
  for (const path of ['app', 'app/db', 'web'])
    expect(statuses('grain', path), path).toEqual(['Deploying', 'Deployed', 'Terminating', 'Terminated']);
  expect(statuses('grain', 'extra')).toEqual(['Skipped']);
  expect(statuses('run', 'web').slice(0, 3)).toEqual(['queued', 'running', 'succeeded']);

  const feed = [];
  for (let page; page?.length !== 0; feed.push(...page)) {
    page = await second.call(
      'GET',
      `/api/settings/environmentfeed?sandbox_id=${environment.id}&count=7&after=${feed.at(-1)?.id ?? ''}`,
    );
    expect(page.length).toBeLessThanOrEqual(7);
  }
  expect(feed.map(({ id }) => id)).toEqual(events.slice(0, -1).map(({ id }) => id));
  expect(feed[0]).toMatchObject({
    sandbox_id: environment.id,
    feed_type: 'request',
    details: 'Requested: launch',
  });
  expect((await first.request('GET', `${path}?after=x`)).status).toBe(400);
  expect((await first.request('GET', '/api/settings/environmentfeed?sandbox_id=none')).status).toBe(404);
});

test('a server that stops cuts its streams without saying that the environment has ended', async () => {
  const environment = await space.launch('one');
  const reading = readEvents(await open(second, `${environment.path}/events`));
  await second.restart();
  expect((await reading).map(({ type }) => type)).not.toContain('end');
});

test('a followed log answers before its first byte, and resumes on another server', async () => {
  const { run, path } = await startRun();
  const silent = await open(first, `${path}/log?follow=true`);
  expect(silent.headers.get('content-type')).toBe('text/plain; charset=utf-8');
  await run.api.appendOutput({ offset: 0, data: Buffer.from('one two ') });
  const reader = silent.body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe('one two ');
  await reader.cancel();
  const resumed = await open(second, `${path}/log?follow=true&offset=4`);
  await run.api.appendOutput({ offset: 8, data: Buffer.from('three') });
  await agent.finish(run);
  expect(await resumed.text()).toBe('two three');
});

test('the end of an endless log outlives its agent, and what is stored stays bounded', async () => {
  const { run, path } = await startRun();
  const sent = [];
  const writer = createLogWriter(
    createMasker([]),
    async ({ offset, data }) => {
      // Only the head's last chunk, to spare the test the rest.
      if (offset + data.length >= LOG_HEAD_BYTES) await run.api.appendOutput({ offset, data });
      sent.push(offset + data.length);
    },
    first.options.dataDir,
  );
  for (let written = 0; written < 80; written++) await writer.write(Buffer.alloc(MIB, 'x'));
  await writer.write(Buffer.from('last words'));
  await expect.poll(() => sent.at(-1)).toBe(80 * MIB + 10);
  expect(sent.length).toBeLessThan(120);
  const rest = `${path}/log?offset=${String(LOG_HEAD_BYTES)}`;
  const early = await first.call('GET', rest);
  expect(early).toMatch(/^\ngrainyard: The log is nearly full.*\n$/);

  // Past what 32 bits can count.
  await run.api.appendOutput({ offset: 2 ** 33, data: Buffer.alloc(LOG_TAIL_BYTES, 'y') });
  await run.api.appendOutput({ offset: 2 ** 33 + LOG_TAIL_BYTES, data: Buffer.from('last words') });
  expect(await first.sql(`SELECT FROM log_chunks WHERE run_id = '${run.id}'`)).toHaveLength(3);
  await first.sql(`UPDATE runs SET lease_expires_at = now() WHERE id = '${run.id}'`);
  expect((await second.call('GET', `${rest}&follow=true`)).replace(/yy+/, 'y')).toBe(
    `${early}grainyard: ${String(2 ** 33 + 10 - LOG_HEAD_BYTES)} bytes were left out here.\nylast words`,
  );
});

test('a long list of tasks keeps its start and its end', async () => {
  const { run, path } = await startRun();
  const same = {
    play: '',
    action: '',
    host: '',
    status: 'ok',
    changed: false,
    durationMs: 0,
    ranOn: 'unknown',
  };
  const unknown = { connection: null, delegatedTo: null, interpreter: null };
  for (let offset = HEAD_TASKS - 1000; offset < HEAD_TASKS + 20_000; offset += 3000) {
    const tasks = Array.from({ length: 3000 }, (_, index) => ({
      ...same,
      ...unknown,
      task: String(offset + index),
    }));
    await run.api.report({ tasks: { offset, items: tasks } });
  }
  const read = async (skip: number) => {
    const { tasks, left_out } = await first.call('GET', `${path}/tasks?skip=${String(skip)}`);
    return [left_out, ...tasks.slice(0, 2).map(({ task }) => Number(task) - HEAD_TASKS)];
  };
  expect(await read(HEAD_TASKS - 1)).toEqual([20_000, -1]);
  await agent.finish(run);
  expect(await read(HEAD_TASKS - 1)).toEqual([10_000, -1, 10_000]);
  expect(await read(HEAD_TASKS + TAIL_TASKS - 1)).toEqual([10_000, 19_999]);
  expect(await first.sql(`SELECT FROM task_batches WHERE run_id = '${run.id}'`)).toHaveLength(5);
});

test('NUL bytes, invalid UTF-8, a 10 MB line and 70 MB more come through a real grain, capped at 50 MiB', async () => {
  const server = await startTestServer();
  const command = [
    String.raw`printf 'start \000 \377\376\n'`,
    String.raw`head -c 10000000 /dev/zero | tr '\0' a; echo`,
    'head -c 70000000 /dev/zero',
    'echo the-end',
  ].join('\n');
  const { launch } = await server.createSpace({
    'blueprints/loud.yaml': blueprint({ grains: { loud: shellGrain({ name: 'shout', command }) } }),
  });
  const environment = await launch('loud');
  const path = `${environment.path}/runs/${(await environment.runs())[0].id}/log`;
  const log = await bytesOf(open(server, `${path}?follow=true`));
  expect((await environment.settled()).computed_status).toBe('Active');

  expect(log.length).toBeLessThanOrEqual(50 * MIB);
  expect(log.includes(Buffer.from(`start \0 \xff\xfe\n${'a'.repeat(1e7)}\n`, 'latin1'))).toBe(true);
  expect(log.toString('latin1', LOG_HEAD_BYTES, LOG_HEAD_BYTES + 200)).toMatch(
    /grainyard: \d{8} bytes were left out/,
  );
  expect(log.subarray(-200).toString()).toContain('\0the-end\n');
  for (const offset of [LOG_HEAD_BYTES - 5, LOG_HEAD_BYTES + 5, log.length - 5, log.length + 5])
    expect(digest(await bytesOf(open(server, `${path}?offset=${String(offset)}`)))).toBe(
      digest(log.subarray(offset)),
    );
});
