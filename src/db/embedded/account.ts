import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { chown, cp, mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { logFileIn } from './log.ts';

/** initdb wants a user that the system can name, and every system has this one. */
const NOBODY = 65534;
const UNSHARE = [
  'unshare',
  '--user',
  `--map-user=${String(NOBODY)}`,
  `--map-group=${String(NOBODY)}`,
] as const;

type Command = readonly [string, ...string[]];

/** Who Postgres runs as. It refuses to run as root. */
export interface Account {
  /** The path by which this account reaches the directory. */
  directory: string;
  command(program: 'initdb' | 'postgres'): Command;
  /** Starts a process in a session of its own, out of reach of a terminal's Ctrl-C. */
  spawn(command: Command): ChildProcess;
  /** Lets the account read a file that we made. */
  adopt(file: string): Promise<void>;
  release(): Promise<void>;
}

export async function chooseAccount(directory: string, binaries: string): Promise<Account> {
  if (process.getuid?.() !== 0) return useOwnAccount(directory, binaries);
  if (!(await worksInNamespace(directory, binaries))) return useNobody(directory, binaries);
  // In a user namespace root goes by another number, yet still owns its files and passes its 0700 directories.
  await handOver(directory, 0);
  const own = useOwnAccount(directory, binaries);
  return { ...own, command: (program) => [...UNSHARE, ...own.command(program)] };
}

function useOwnAccount(directory: string, binaries: string): Account {
  return {
    directory,
    command: (program) => [path.join(binaries, 'bin', program)],
    spawn: (command) => spawnIn(directory, command),
    adopt: () => Promise.resolve(),
    release: () => Promise.resolve(),
  };
}

async function worksInNamespace(directory: string, binaries: string): Promise<boolean> {
  const [unshare, ...options] = UNSHARE;
  const probe = ['sh', '-c', 'test -d "$1" && test -x "$2"', 'sh', directory, `${binaries}/bin/postgres`];
  return !(await execa(unshare, [...options, ...probe], { reject: false })).failed;
}

/**
 * Both the binaries and the directory may lie under a 0700 directory of root's. So the binaries are copied,
 * and the directory is reached through an inherited descriptor, which asks nothing of its parents.
 */
async function useNobody(directory: string, binaries: string): Promise<Account> {
  await handOver(directory, NOBODY);
  const copy = await mkdtemp(path.join(tmpdir(), 'grainyard-postgres-'));
  await cp(binaries, copy, { recursive: true, verbatimSymlinks: true });
  await execa('chmod', ['-R', 'a+rX', copy]);
  return {
    directory: existsSync('/proc/self/fd') ? '/proc/self/fd/3' : directory,
    command: (program) => [path.join(copy, 'bin', program)],
    spawn: (command) => spawnIn(directory, command, NOBODY),
    adopt: (file) => chown(file, NOBODY, NOBODY),
    release: () => rm(copy, { recursive: true, force: true }),
  };
}

/** A machine can gain or lose user namespaces between two starts. */
async function handOver(directory: string, id: number): Promise<void> {
  if ((await stat(directory)).uid === id) return;
  await execa('chown', ['-hR', `${String(id)}:${String(id)}`, directory]);
}

function spawnIn(directory: string, [file, ...args]: Command, id?: number): ChildProcess {
  const log = openSync(logFileIn(directory), 'w', 0o600);
  const descriptor = openSync(directory, 'r');
  try {
    return spawn(file, args, {
      cwd: '/',
      env: { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' },
      stdio: ['pipe', log, log, descriptor],
      detached: true,
      uid: id,
      gid: id,
    });
  } finally {
    closeSync(log);
    closeSync(descriptor);
  }
}
