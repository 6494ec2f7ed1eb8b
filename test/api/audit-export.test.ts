import { expect, test } from 'vitest';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer({ concurrency: 0 });
await server.sql(`
  INSERT INTO audit_entries (at, actor, action, target, status)
  SELECT now() - interval '40 days', 'old@example.com', 'logIn', 'entry ' || n, 200 FROM generate_series(1, 2500) n`);
await server.sql(`
  INSERT INTO audit_entries (at, actor, action, target, space_id, space_name)
  SELECT now() - interval '20 days', '=1+1@example.com', 'editSpace', E'a,"b"\\nc', id, name FROM spaces`);

test('an export has every entry that matches, oldest first, and is itself recorded', async () => {
  const reply = await fetch(`${server.url()}/api/settings/audit/export?format=jsonl&actor=old@example.com`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  const lines = (await reply.text()).trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line).target)).toEqual(
    Array.from({ length: 2500 }, (_, index) => `entry ${String(index + 1)}`),
  );
  const { entries } = await server.call('GET', '/api/settings/audit?take=1');
  expect(entries).toMatchObject([{ action: 'exportAuditLog', status: 200 }]);
});

test("a space's CSV has only its own entries, and no field that a spreadsheet would run", async () => {
  const { text, headers } = await server.request('GET', '/api/spaces/default/settings/audit/export');
  expect(headers.get('content-disposition')).toBe('attachment; filename="audit-log.csv"');
  expect(text).toMatch(
    /^id,time,actor,token_id,address,action,space_name,environment_id,environment_name,target,status\n2501,/,
  );
  expect(text).toContain(`,"'=1+1@example.com",,,"editSpace","default",,,"a,""b""\nc",\n`);
  expect(text).not.toContain('old@example.com');
});

test('entries are kept for ever, until the server is given a number of days', async () => {
  const read = (actor: string) =>
    server.call('GET', `/api/settings/audit?take=1&actor=${encodeURIComponent(actor)}`);
  expect(await read('old@example.com')).toMatchObject({ keep_days: 0, entries: [{ target: 'entry 2500' }] });
  await server.restart({ keepAuditDays: 30 });
  await expect.poll(() => read('old@example.com')).toEqual({ keep_days: 30, entries: [] });
  expect((await read('=1+1@example.com')).entries).toHaveLength(1);
});
