import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import type { TestRepository } from './git.ts';

/**
 * `git http-backend` on loopback, until the test ends. Each repository is at `${url}/team/NAME`, with or without
 * `.git`; one given as a URL redirects there. With a token, it demands that as the password.
 */
export async function startGitServer(repositories: Record<string, TestRepository | string>, token?: string) {
  /** Each `USER:PASSWORD` that it was sent. */
  const logins = new Set<string>();
  const server = createServer((request, response) => {
    const login = Buffer.from(
      request.headers.authorization?.slice('Basic '.length) ?? '',
      'base64',
    ).toString();
    if (login !== '') logins.add(login);
    const [, name = '', rest = ''] = /^\/team\/([^/]+?)(?:\.git)?(\/.*)$/.exec(request.url ?? '') ?? [];
    const repository = repositories[name];
    if (token !== undefined && !login.endsWith(`:${token}`)) {
      // Git shows this text, as it would a careless host's.
      response
        .writeHead(401, { 'www-authenticate': 'Basic', 'content-type': 'text/plain' })
        .end(`No to ${login}`);
    } else if (repository === undefined) response.writeHead(404).end();
    else if (typeof repository === 'string') response.writeHead(302, { location: repository + rest }).end();
    else void answer(repository, rest, request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const host = `127.0.0.1:${String((server.address() as AddressInfo).port)}`;
  return { host, url: `http://${host}`, logins };
}

async function answer(
  { path }: TestRepository,
  rest: string,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const [file, query = ''] = rest.split('?');
  const { stdout } = await execa('git', ['http-backend'], {
    input: await buffer(request),
    encoding: 'buffer',
    stripFinalNewline: false,
    reject: false,
    env: {
      GIT_PROJECT_ROOT: path,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
      PATH_INFO: `/.git${file ?? ''}`,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    },
  });
  const output = Buffer.from(stdout);
  const end = output.indexOf('\r\n\r\n');
  const type = /^Content-Type: (.*)$/im.exec(output.toString('latin1', 0, end))?.[1] ?? 'text/plain';
  response.writeHead(200, { 'content-type': type }).end(output.subarray(end + 4));
}

/** Commits submodules at their present heads, without cloning them. */
export async function addSubmodules(
  parent: TestRepository,
  modules: Record<string, [url: string, TestRepository]>,
) {
  for (const [path, [url, repository]] of Object.entries(modules)) {
    await parent.git('config', '--file=.gitmodules', `submodule.${path}.path`, path);
    await parent.git('config', '--file=.gitmodules', '--', `submodule.${path}.url`, url);
    await parent.git('update-index', '--add', '--cacheinfo', `160000,${await repository.head()},${path}`);
  }
  await parent.git('add', '.gitmodules');
  await parent.git('commit', '--quiet', '--message=Add submodules');
}
