import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { create } from 'tar';
import { onTestFinished } from 'vitest';
import { temporaryFolder } from '../../support/grain.ts';
import { CONFIG_MAP } from './chart.ts';

/** Serves the chart `app` on loopback, as a chart repository and as the OCI repository `charts/app`, behind a login. */
export async function startChartServer(username: string, password: string) {
  const replies = new Map<string, { type: string; body: Buffer }>();
  const versions: string[] = [];
  const digestOf = (body: Buffer) => `sha256:${createHash('sha256').update(body).digest('hex')}`;
  const json = (value: object) => Buffer.from(JSON.stringify(value));
  const server = createServer(({ url = '', headers }, response) => {
    const reply = replies.get(url.replace(/\?.*/, ''));
    if (headers.authorization !== `Basic ${btoa(`${username}:${password}`)}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="charts"' }).end();
    if (!reply) return response.writeHead(404).end();
    const { type, body } = reply;
    const described = {
      'content-type': type,
      'content-length': body.length,
      'docker-content-digest': digestOf(body),
    };
    return response.writeHead(200, described).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());

  function serve(path: string, body: Buffer, type = 'application/json') {
    replies.set(path, { type, body });
  }
  function blob(mediaType: string, body: Buffer) {
    serve(`/v2/charts/app/blobs/${digestOf(body)}`, body, mediaType);
    return { mediaType, digest: digestOf(body), size: body.length };
  }
  async function publish(version: string) {
    const cwd = await temporaryFolder();
    const metadata = (each: string) => ({ apiVersion: 'v2', name: 'app', version: each });
    await mkdir(join(cwd, 'app/templates'), { recursive: true });
    await writeFile(join(cwd, 'app/Chart.yaml'), json(metadata(version)));
    await writeFile(
      join(cwd, 'app/templates/config.yaml'),
      CONFIG_MAP.replace('.Values.greeting', '"published"'),
    );
    await create({ file: join(cwd, 'app.tgz'), cwd, gzip: true }, ['app']);
    const archive = await readFile(join(cwd, 'app.tgz'));
    versions.push(version);

    serve(`/app-${version}.tgz`, archive, 'application/gzip');
    const entries = { app: versions.map((each) => ({ ...metadata(each), urls: [`app-${each}.tgz`] })) };
    serve('/index.yaml', json({ apiVersion: 'v1', entries }));

    const mediaType = 'application/vnd.oci.image.manifest.v1+json';
    const config = blob('application/vnd.cncf.helm.config.v1+json', json(metadata(version)));
    const layers = [blob('application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)];
    const manifest = json({ schemaVersion: 2, mediaType, config, layers });
    for (const name of [version, digestOf(manifest)])
      serve(`/v2/charts/app/manifests/${name}`, manifest, mediaType);
    serve('/v2/charts/app/tags/list', json({ name: 'charts/app', tags: versions }));
  }
  return { host: `127.0.0.1:${String((server.address() as AddressInfo).port)}`, publish };
}
