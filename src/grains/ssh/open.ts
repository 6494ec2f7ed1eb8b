import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { type HostKey } from '../../protocol/messages.ts';
import { readEnd } from '../sdk/files.ts';
import type { Run } from '../sdk/run.ts';
import { composeSshConfig } from './config.ts';
import { loginsOf, writeKeys } from './logins.ts';
import { writePrograms } from './programs.ts';
import { openSockets } from './sockets.ts';

/** How one run reaches its hosts. */
export interface Ssh {
  /** For scripts, installers and the playbook alike. */
  env: Record<string, string>;
  config: string;
  /** The folder of the `ssh`, `scp` and `sftp` that read `config`. */
  programs: string;
  /** The folder for control sockets. */
  sockets: string;
  isolated: boolean;
  /** For the connections that do not run `ssh`, such as paramiko. */
  login: { key?: string; user?: string; knownHosts: string };
  /** Writes a private file in `sockets`, where its path needs no quoting. */
  addFile(name: string, text: string): Promise<void>;
  /** Ends the run's connections and stores the host keys that it accepted, however the run went. */
  close(): Promise<void>;
}

/** Lets `git` and `ssh` use the grain's `ssh` credentials, if it has any. */
export async function withLogins<Result>(run: Run, work: (run: Run) => Promise<Result>): Promise<Result> {
  if (loginsOf(run).length === 0) return work(run);
  const ssh = await openSsh(run);
  try {
    return await work({
      ...run,
      env: { ...run.env, ...ssh.env },
      run: (command) => run.run({ ...command, env: { ...ssh.env, ...command.env } }),
    });
  } finally {
    await ssh.close();
  }
}

export async function openSsh(run: Run): Promise<Ssh> {
  await mkdir(join(run.home, '.ssh'), { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(run.scratch, 'ssh-'));
  const path = run.env.PATH ?? '';

  const known = run.hostKeys;
  const knownHosts = join(folder, 'known_hosts');
  await writeFile(knownHosts, formatKnownHosts(known), { mode: 0o600 });

  const keys = await writeKeys(loginsOf(run), folder, path);
  const username = loginsOf(run).find((login) => login.username)?.username;
  const settings = await composeSshConfig(folder, {
    knownHosts,
    keys,
    username,
    home: run.home,
    userHome: run.env.GRAINYARD_SSH_HOME,
  });
  const sockets = await openSockets(run);
  // For ProxyJump, ssh puts this path in a shell command without quoting it.
  const config = join(sockets.folder, 'config');
  await writeFile(join(sockets.source, 'config'), settings, { mode: 0o600 });
  const programs = await writePrograms(folder, config, path);

  return {
    env: { PATH: [programs, path].join(delimiter) },
    config,
    programs,
    sockets: sockets.folder,
    isolated: sockets.isolated,
    login: { key: keys[0], user: username, knownHosts },
    addFile: (name, text) => writeFile(join(sockets.source, name), text, { mode: 0o600 }),
    async close() {
      await sockets.close();
      const accepted = await readNewHostKeys(knownHosts, known);
      if (accepted.length > 0) await run.addHostKeys(accepted);
    },
  };
}

const largestRead = 4 * 1024 * 1024;

/** A line as ssh adds it. The run can write others, but markers, patterns and hashes name no host to forget. */
const plainLine = /^([\w.:%[\]-]{1,300}) ([\w.@-]{1,100}) ([A-Za-z0-9+/=]{1,8000})$/gm;

function formatKnownHosts(keys: HostKey[]): string {
  return keys.map(({ host, type, key }) => `${host} ${type} ${key}\n`).join('');
}

async function readNewHostKeys(file: string, known: HostKey[]): Promise<HostKey[]> {
  const end = await readEnd(file, largestRead);
  const lines = end?.whole === false ? end.text.replace(/.*/, '') : (end?.text ?? '');
  const seen = new Set(known.map(({ host, type }) => `${host} ${type}`));
  const added: HostKey[] = [];
  for (const [, host = '', type = '', key = ''] of lines.matchAll(plainLine)) {
    if (!seen.has(`${host} ${type}`)) added.push({ host, type, key });
    seen.add(`${host} ${type}`);
  }
  return added;
}
