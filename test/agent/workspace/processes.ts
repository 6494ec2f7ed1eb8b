import { execa } from 'execa';

export const shell = (script: string, env = {}) => ({ file: 'sh', args: ['-c', script], env });

export async function processesWith(marker: string) {
  const { stdout } = await execa('ps', ['-eww', '-o', 'args='], { lines: true });
  return stdout.filter((line) => line.startsWith('sh ') && line.endsWith(marker));
}

/** Leaves a process in a session of its own, and returns once that runs. */
export const daemon = (marker: string, prelude = '') =>
  `mkfifo up; setsid sh -c '${prelude} echo >up; sleep 200; :' ${marker} & read _ <up`;
