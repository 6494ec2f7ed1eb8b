import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { bannerOf, spawnGrainyard } from '../support/processes.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { needsRoot } from '../support/skips.ts';
import { makeKey, startSshd } from '../support/sshd.ts';
import { pathWithAnsible, terraform } from '../support/tools.ts';

const NAME = 'grainyard.test';
const PROXY_PORT = 3128;

/** A second server on the first one's database, with a certificate of a private CA. */
async function startWithTls(server: Awaited<ReturnType<typeof startTestServer>>) {
  const directory = await temporaryDirectory();
  const [ca, caKey, tlsCert, tlsKey] = ['ca', 'ca-key', 'cert', 'key'].map((name) => join(directory, name));
  const create = (...args: string[]) =>
    execa('openssl', [...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'.split(' '), ...args]);
  await create('-subj', '/CN=Test CA', '-out', ca, '-keyout', caKey);
  await create(
    ...['-subj', `/CN=${NAME}`, '-addext', `subjectAltName=DNS:${NAME}`, '-CA', ca, '-CAkey', caKey],
    ...['-out', tlsCert, '-keyout', tlsKey],
  );
  const { databaseUrl, secretKey } = server.options;
  const secure = await startTestServer({ databaseUrl, secretKey, tlsCert, tlsKey, concurrency: 0 });
  return { ca, port: Number(new URL(secure.url()).port) };
}

/** A network namespace whose only way out is an HTTP proxy, which leads to that port alone. */
async function startNetwork(port: number) {
  const socket = join(await temporaryDirectory(), 'proxy');
  const proxy = createServer().on('connect', ({ url }, client) => {
    if (url !== `${NAME}:443`) return client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const upstream = connect(port, '127.0.0.1').on('error', () => client.destroy());
    client.on('error', () => upstream.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(socket), 'listening');
  onTestFinished(() => void proxy.close());
  const bridge = `
    net.createServer((one) => stream.pipeline(one, net.connect(process.argv[1]), one, () => {}))
      .listen(${PROXY_PORT}, '127.0.0.1', () => console.log('ready'))`;
  const up = `import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))
os.execv(sys.argv[1], sys.argv[1:])`;
  const holder = execa('unshare', ['--net', 'python3', '-c', up, process.execPath, '-e', bridge, socket], {
    reject: false,
  });
  onTestFinished(() => void holder.kill());
  await bannerOf(holder);
  return ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
}

test('an agent that reaches only the HTTPS port deploys to a host that the server cannot reach', async (context) => {
  needsRoot(context);
  const server = await startTestServer({ concurrency: 0 });
  const { ca, port } = await startWithTls(server);
  const within = await startNetwork(port);
  const key = await makeKey();
  const host = await startSshd({ name: 'inner', within }, key);
  await expect(once(connect(host.port, '127.0.0.1'), 'connect')).rejects.toThrow('ECONNREFUSED');

  const { token } = await server.call('POST', '/api/settings/agents', { name: 'inside' });
  const env = {
    ...{ GRAINYARD_AGENT_TOKEN: token, GRAINYARD_DATA_DIR: await temporaryDirectory() },
    ...{ HTTPS_PROXY: `http://127.0.0.1:${PROXY_PORT}`, PATH: `${terraform.bin}:${pathWithAnsible}` },
  };
  const startAgent = (more = {}) =>
    bannerOf(spawnGrainyard(['agent', '--server', `https://${NAME}`], { ...env, ...more }, within));
  await expect(startAgent()).rejects.toThrow('NODE_EXTRA_CA_CERTS');
  expect(await startAgent({ NODE_EXTRA_CA_CERTS: ca })).toContain('"inside" is ready');

  const disk = join(await temporaryDirectory(), 'disk');
  const onHost = (task: object) => JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: [task] }]);
  const agent = { name: 'inside' };
  const space = await server.createSpace({
    'module/main.tf': `
      resource "terraform_data" "disk" {
        input = join("", [for _ in range(1000) : "${'large state '.repeat(10)}"])
        provisioner "local-exec" {
          when    = destroy
          command = "rm ${disk}"
        }
      }
      output "id" { value = terraform_data.disk.id }`,
    'site.yml': onHost({ copy: { content: '{{ id }}', dest: '~/note', mode: '0600' } }),
    'undo.yml': onHost({ file: { path: '~/note', state: 'absent' } }),
    'blueprints/app.yaml': blueprint({
      outputs: { id: { value: '{{ .grains.disk.outputs.id }}' } },
      grains: {
        disk: { kind: 'terraform', spec: { agent, source: { path: 'module' } } },
        web: ansibleGrain(
          'site.yml',
          {
            ...{ agent, authentication: ['login'], inputs: { id: '{{ .grains.disk.outputs.id }}' } },
            'inventory-file': { all: { hosts: { inner: host.vars } } },
            'on-destroy': { source: { path: 'undo.yml' } },
          },
          'disk',
        ),
      },
    }),
  });
  const login = { username: 'deploy', private_key: key.privateKey };
  await server.call('POST', `${space.path}/settings/credentialstore`, {
    name: 'login',
    cloud_type: 'ssh',
    credential_data: login,
  });
  writeFileSync(disk, '');
  const environment = await space.launch('app');
  expect((await environment.settled()).state.errors).toEqual([]);
  const note = join(host.home, 'note');
  expect(await environment.outputs()).toEqual({ id: readFileSync(note, 'utf8') });
  expect([(await environment.end()).computed_status, existsSync(note), existsSync(disk)]).toEqual([
    'Ended',
    false,
    false,
  ]);
});
