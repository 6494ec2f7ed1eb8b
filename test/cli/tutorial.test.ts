import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startTestServer, temporaryDirectory } from '../support/server.ts';

test("the tutorial's commands take a playbook to an environment and end it", async () => {
  const [server, home] = await Promise.all([startTestServer(), temporaryDirectory()]);
  await writeFile(
    join(home, 'grainyard'),
    `#!/bin/sh\nexec "${process.execPath}" "${resolve('dist/cli/main.js')}" "$@"\n`,
    { mode: 0o755 },
  );
  await writeFile(join(home, '.gitconfig'), '[user]\nname = Tests\nemail = tests@example.com\n');
  const page = await readFile('docs/getting-started/tutorial.md', 'utf8');
  // The server and the variables above take the place of "Set up".
  const blocks = [...page.slice(page.indexOf('## Start from a playbook')).matchAll(/```sh\n(.*?)```/gs)];

  const { stdout } = await execa('bash', ['-e', '-c', blocks.map(([, commands]) => commands).join('\n')], {
    cwd: home,
    stdin: 'ignore',
    extendEnv: false,
    env: {
      HOME: home,
      PATH: [home, process.env.PATH].join(delimiter),
      GRAINYARD_URL: server.url(),
      GRAINYARD_TOKEN: server.token,
    },
  });

  expect(stdout).toContain('Hello, you');
  const files = new Set(stdout.match(/\/tmp\/hello-\w+\.txt/g));
  expect([...files].map((file) => existsSync(file))).toEqual([false, false]);
  expect(await server.call('GET', '/api/spaces/default/environments')).toMatchObject([
    { details: { computed_status: 'Ended' } },
  ]);
});
