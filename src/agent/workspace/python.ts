import { execa } from 'execa';
import { toolMissing } from './not-started.ts';

const found = new Map<string | undefined, Promise<string>>();

/** The interpreter behind `python3`, looked up once: a version manager's stand-in is slow to start. */
export function findPython(env: Record<string, string>): Promise<string> {
  let python = found.get(env.PATH);
  if (!python) {
    python = askPython(env);
    found.set(env.PATH, python);
    python.catch(() => found.delete(env.PATH));
  }
  return python;
}

async function askPython(env: Record<string, string>): Promise<string> {
  const script = 'import os, sys; print(os.path.realpath(sys.executable))';
  const result = await execa('python3', ['-I', '-S', '-c', script], { env, extendEnv: false, reject: false });
  if (result.code === 'ENOENT') throw toolMissing('python3');
  if (result.failed) throw new Error(`python3 does not work: ${result.stderr}`, { cause: result });
  return result.stdout.slice(result.stdout.lastIndexOf('\n') + 1);
}
