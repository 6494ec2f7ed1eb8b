import { stat } from 'node:fs/promises';
import { execa } from 'execa';
import { kinds } from '../grains/kinds.ts';
import { type Ask, findInstalled, type Installed, type Tool } from '../grains/sdk/tool.ts';
import type { Registration } from '../protocol/messages.ts';

const ASK_MS = 20_000;

export interface Toolbox {
  /** Looks along PATH, and starts no program. */
  survey(): Promise<void>;
  /** Asks, in the background, each program that is new or has changed. */
  askVersions(): void;
  tools(): Registration['tools'];
  /** The kinds for which a tool is missing. */
  missingKinds: () => string[];
  close(): void;
}

interface Found extends Installed {
  tool: Tool;
  identity: string;
}

export function createToolbox(env: Record<string, string>): Toolbox {
  const path = env.PATH ?? '';
  const needs = [...kinds].flatMap(([name, kind]) => ('tools' in kind ? [{ name, tools: kind.tools }] : []));
  const wanted = [...new Set(needs.flatMap(({ tools }) => tools.flat()))];
  const versions = new Map<string, string | undefined>();
  const closing = new AbortController();
  let found: Found[] = [];

  const ask: Ask = async (file, args, more) => {
    const { failed, stdout } = await execa(file, args, {
      ...{ env: { ...env, ...more }, extendEnv: false, cwd: '/', stdin: 'ignore', reject: false },
      ...{ timeout: ASK_MS, cancelSignal: closing.signal, killSignal: 'SIGKILL' },
    });
    return failed ? '' : stdout;
  };

  return {
    async survey() {
      found = (await Promise.all(wanted.map((tool) => find(tool, path)))).flat();
    },
    askVersions() {
      for (const { tool, file, identity, version } of found) {
        if (version !== undefined || versions.has(identity)) continue;
        versions.set(identity, undefined);
        tool.askVersion(file, ask, path).then(
          (text) => versions.set(identity, /\d+(\.\d+)+/.exec(text)?.[0]),
          () => undefined,
        );
      }
    },
    tools: () =>
      found.map(({ tool, file, identity, version }) => ({
        name: tool.program,
        path: file,
        version: version ?? versions.get(identity) ?? null,
      })),
    missingKinds: () =>
      needs
        .filter(({ tools }) => !tools.every((group) => found.some(({ tool }) => group.includes(tool))))
        .map(({ name }) => name),
    close() {
      closing.abort();
    },
  };
}

async function find(tool: Tool, path: string): Promise<Found[]> {
  const identify = async (installed: Installed): Promise<Found> => {
    const stats = await stat(installed.file).catch(() => undefined);
    return { ...installed, tool, identity: [installed.file, stats?.ino, stats?.size, stats?.ctimeMs].join() };
  };
  return Promise.all((await findInstalled(tool, path)).map(identify));
}
