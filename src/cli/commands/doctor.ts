import { execa } from 'execa';
import { inheritedEnvironment } from '../../agent/workspace/environment.ts';
import { probeIsolation } from '../../agent/workspace/isolation.ts';
import { locateBinaries } from '../../db/embedded/binaries.ts';
import { kinds } from '../../grains/kinds.ts';
import { type Ask, findInstalled } from '../../grains/sdk/tool.ts';
import { problemOf } from '../../problem.ts';
import { out, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Need, NEEDS } from './needs.ts';
import { type Action, EXIT } from './options.ts';

const ASK_MS = 20_000;
const COLOURS = { ok: 'green', warning: 'yellow', error: 'red' } as const;

interface Check {
  name: string;
  status: keyof typeof COLOURS;
  detail: string;
  hint?: string;
}

export const act: Action = async (_words, { json }) => {
  const env = inheritedEnvironment(process.env, []);
  const checks = await Promise.all([
    ...NEEDS.map((need) => checkTool(need, env)),
    checkPostgres(),
    checkIsolation(env),
  ]);
  const ok = checks.every(({ status }) => status !== 'error');
  if (json) printJson({ ok, checks });
  else checks.forEach(printCheck);
  return ok ? EXIT.ok : EXIT.failed;
};

function printCheck({ name, status, detail, hint }: Check): void {
  out.say(`${out.paint(COLOURS[status], status.padEnd(7))}  ${name.padEnd(16)}  ${plainLine(detail)}`);
  if (hint) out.say(`${' '.repeat(27)}${plainLine(hint)}`);
}

async function checkTool(need: Need, env: Record<string, string>): Promise<Check> {
  const { program: name, purpose, optional, oldest, hint } = need;
  const path = env.PATH ?? '';
  const tool = [...kinds.values()]
    .flatMap((kind) => ('tools' in kind ? kind.tools.flat() : []))
    .find(({ program }) => program === name);
  const fault = (detail: string): Check => ({ name, status: optional ? 'warning' : 'error', detail, hint });
  const [found] = await findInstalled(tool ?? need, path);
  if (!found) return fault(`Not on PATH. It is needed for ${purpose}.`);

  const ask: Ask = async (file, args, more) => {
    const options = { env: { ...env, ...more }, extendEnv: false, cwd: '/', timeout: ASK_MS };
    const { failed, all } = await execa(file, args, {
      ...options,
      stdin: 'ignore',
      all: true,
      reject: false,
    });
    return failed ? '' : all;
  };
  const answer = await (tool?.askVersion(found.file, ask, path) ??
    ask(found.file, (need.flag ?? '--version').split(' ')));
  const version = /\d+(\.\d+)+/.exec(answer)?.[0];
  if (version === undefined) return fault(`${found.file} does not tell its version, so it may be broken.`);
  if (oldest && version.localeCompare(oldest, 'en', { numeric: true }) < 0)
    return fault(`${found.file} is ${version}, and the oldest that works is ${oldest}.`);
  return { name, status: 'ok', detail: `${version} at ${found.file}` };
}

async function checkPostgres(): Promise<Check> {
  const name = 'postgres';
  try {
    const { stdout } = await execa(`${await locateBinaries()}/bin/postgres`, ['--version']);
    return { name, status: 'ok', detail: `${stdout.replace(/.* /, '')}, embedded` };
  } catch (error) {
    const { message, hint = 'Install Grainyard again, or set DATABASE_URL for a server.' } = problemOf(error);
    return { name, status: process.env.DATABASE_URL ? 'warning' : 'error', detail: message, hint };
  }
}

async function checkIsolation(env: Record<string, string>): Promise<Check> {
  const name = 'isolation';
  const setting = process.env.GRAINYARD_ISOLATION;
  if (setting === 'off') return { name, status: 'ok', detail: 'GRAINYARD_ISOLATION turns it off.' };
  const support = await probeIsolation(env);
  switch (support.mechanism) {
    case 'namespaces':
      return { name, status: 'ok', detail: "A server's runs get their own Linux namespaces." };
    case 'landlock':
      return {
        name,
        status: 'ok',
        detail: `Landlock (ABI ${String(support.abi)}) isolates a server's runs. ${support.reason}`,
      };
    case 'none':
      return {
        name,
        status: setting === 'required' ? 'error' : 'warning',
        detail: `A server's runs would not be isolated, so only account admins could deploy. ${support.reason}`,
        hint:
          process.platform === 'linux'
            ? 'Allow user namespaces, or use a kernel that has "landlock" in /sys/kernel/security/lsm. See docs/operating/isolation.md.'
            : 'Only Linux can isolate runs. Run a shared server there.',
      };
  }
}
