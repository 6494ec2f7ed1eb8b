import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

const read = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const dockerfile = read('Dockerfile');
const { services } = parse(read('docker-compose.yml'), { merge: true });

test('the image has an Ansible that starts warm, and what common filters need', () => {
  // The package "ansible" N brings ansible-core 2.(N + 7).
  const core = `2.${Number(/'ansible==(\d+)\./.exec(dockerfile)?.[1]) + 7}.`;
  expect(/^TESTED_RELEASES = .*/m.exec(read('src/grains/ansible/warm/preloader/__init__.py'))?.[0]).toContain(
    `"${core}"`,
  );
  const installed = /pip install .*/.exec(dockerfile)?.[0].split(' ');
  expect(installed).toEqual(expect.arrayContaining(['passlib', 'jmespath', 'netaddr']));
});

test('the manual mounts OpenTofu in the service that executes runs', () => {
  const example = /```yaml\n([^`]*tofu:ro\n)```/.exec(read('docs/operating/server.md'))?.[1] ?? '';
  const [name] = Object.keys(parse(example).services);
  expect(services[name].command[0]).toBe('agent');
});

test('Compose weakens no security option', () => {
  const keys = Object.values<object>(services).flatMap(Object.keys);
  expect(keys.filter((key) => ['security_opt', 'cap_add', 'privileged'].includes(key))).toEqual([]);
});

test("Compose's agent holds only its token, and has no way to Postgres", () => {
  expect(Object.keys(services.agent.environment)).toEqual(['GRAINYARD_AGENT_TOKEN']);
  expect(services.agent.volumes).toEqual(['agent:/var/lib/grainyard']);
  expect(services.postgres.network_mode).toBe('none');
});
