import type { Source } from '../../blueprint/source.ts';

/** From asking a run's processes to end until killing them, unless the command has a `stop` of its own. */
export const DEFAULT_GRACE_SECONDS = 3;

/** One run's place to work. It is removed when the run ends, and has the same paths in the grain's next run. */
export interface Workspace {
  /** Whether other runs are kept out of it, and its processes end with the run. */
  isolated: boolean;
  /** An empty directory that is both `HOME` and the working directory of commands. */
  home: string;
  /** An empty directory for the kind's own files. */
  scratch: string;
  /** A directory that the environment's runs on this agent share, and no others see. It lasts until the environment ends. */
  shared: string;
  /** What every command's environment starts from. */
  env: Readonly<Record<string, string>>;
  /** A fresh, writable copy of the source's repository; the same one each time it is asked. */
  checkout(source: Source): Promise<Checkout>;
  /**
   * Lets later commands be `warm`, and gives the reason if they cannot. It comes before any command or overlay.
   * The agent keeps one process for each different runner.
   */
  warmUp(runner: WarmRunner): Promise<string | undefined>;
  /** In place of `warmUp`: has the run isolated while the caller prepares its first command. */
  getReady(): Promise<void>;
  /** Runs a supervised process with no terminal and no input. Its output goes to the run's log. */
  run(command: Command): Promise<Exit>;
  /** Adds a line of our own to the run's log. */
  say(line: string): void;
  /**
   * Makes an empty directory appear at an absolute path under `/var/run`, for this run's later commands alone.
   * Gives the path by which the agent writes to it, or undefined when the run has no namespaces.
   */
  overlay(path: string): Promise<string | undefined>;
  /**
   * A directory from the space's cache on this agent, which runs can read but not change. When there is none for the
   * key, or it is too old, one run fills an empty directory with `build`, which is then moved into the cache.
   */
  cached(entry: {
    key: string;
    maxAgeSeconds?: number;
    build: (directory: string) => Promise<void>;
  }): Promise<string>;
}

/** A Python that loads once what a tool needs at every start, and that runs are forked from. */
export interface WarmRunner {
  python: string;
  /** The folder of a Python package, whose `warm_up(*args)` does the loading and gives the files that outdate it. */
  preloader: string;
  args: string[];
  /** Its whole environment. Every run can read it. */
  env: Record<string, string>;
}

export interface Checkout {
  root: string;
  /** The source's path from the root. */
  path: string;
}

export interface Command {
  file: string;
  args: string[];
  /** Added to the workspace's environment. Null removes a variable. */
  env: Record<string, string | null>;
  /** The home directory unless given. */
  cwd?: string;
  /** A file that takes the standard output in place of the log. */
  stdout?: string;
  /** A file that takes a copy of the standard output as it goes to the log. The copy stops soon after 1 MiB. */
  copy?: string;
  /** Is given each chunk of output, and gives what the log and the exit's `tail` get in its place. */
  filter?: (chunk: Buffer) => Buffer | Promise<Buffer>;
  /**
   * When the run is stopped, this process alone gets the signal, once. The run's other processes are left alone
   * until it has exited or the grace is over. Without it, all get SIGTERM and a short grace.
   */
  stop?: { signal: 'SIGINT'; graceSeconds: number };
  /**
   * `file` is the path of a script for the warm runner's Python, and runs in a fork of it unless the run has Python
   * libraries of its own. The log says which it was.
   */
  warm?: true;
}

export interface Exit {
  exitCode: number;
  /** The last whole lines that it wrote to the log, up to 64 KiB, not yet masked. */
  tail: string;
}
