import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { ApiError, type Client, createClient, type Schemas, unwrap } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import { endLogin, saveLogin } from '../session/logins.ts';
import { locateServer } from '../session/remote.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { plain } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';

const POLL_MS = 1000;
const WAIT_MS = 10 * 60_000;

export const login: Action = async (_words, options) => {
  const { url, loginFile } = locateServer(options, process.env);
  const client = createClient({ url: url.href });
  const secret = randomBytes(32).toString('base64url');
  const { code } = await collect(client, secret);
  const page = `${url.href.replace(/\/+$/, '')}/login/terminal`;
  aside.say(`Open ${page} in a browser on any machine, and enter this code:\n\n  ${plain(code)}\n`);
  if (options.browser !== false && process.stderr.isTTY) openBrowser(page);

  const token = await waitForToken(client, secret);
  await endLogin(loginFile, url);
  await saveLogin(loginFile, token);
  const { email } = await unwrap(createClient({ url: url.href, token }).GET('/api/accounts/me'));
  if (process.env.GRAINYARD_TOKEN) aside.say('GRAINYARD_TOKEN is set. Unset it, or commands use that token.');
  if (options.json) printJson({ url: url.href, email });
  else out.say(`You are logged in to ${url.origin} as ${plain(email)}.`);
  return EXIT.ok;
};

export const logout: Action = async (_words, options) => {
  const { url, loginFile } = locateServer(options, process.env);
  const ended = await endLogin(loginFile, url);
  if (options.json) printJson({ url: url.href, ended });
  else out.say(ended ? `You are logged out of ${url.origin}.` : `You were not logged in to ${url.origin}.`);
  return EXIT.ok;
};

function collect(client: Client, secret: string): Promise<Schemas['TerminalLogin']> {
  return unwrap(client.POST('/api/accounts/terminal/collect', { body: { secret } }));
}

async function waitForToken(client: Client, secret: string): Promise<string> {
  for (const end = Date.now() + WAIT_MS; Date.now() < end;) {
    await setTimeout(POLL_MS);
    try {
      const { token } = await collect(client, secret);
      if (token) return token.access_token;
    } catch (error) {
      const mayPass = error instanceof ApiError && ([0, 429].includes(error.status) || error.status >= 500);
      if (!mayPass) throw error;
    }
  }
  throw new Refusal('unauthorized', {
    code: 'login_timed_out',
    message: 'Nobody entered the code within ten minutes.',
    hint: 'Run "grainyard login" again.',
  });
}

/** The address has been printed, so a machine with no browser needs no error. */
function openBrowser(page: string): void {
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [page], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}
