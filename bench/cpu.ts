import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

/** What this process and all under it have used, with their children that have ended. It takes Linux. */
export function cpuSeconds(): number {
  const processes = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcess);
  const ticksUnder = (pid: number): number =>
    processes
      .filter(({ parent }) => parent === pid)
      .reduce(
        (sum, child) => sum + ticksUnder(child.pid),
        processes.find((each) => each.pid === pid)?.ticks ?? 0,
      );
  return ticksUnder(process.pid) / TICKS_PER_SECOND;
}

function readProcess(pid: string): { pid: number; parent: number; ticks: number }[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // A managed host's share would count only while its connection is open.
    if (stat.includes('(sshd)')) return [];
    // From the third field on, which follows the name: see proc_pid_stat(5).
    const fields = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .map(Number);
    return [
      { pid: Number(pid), parent: Number(fields[1]), ticks: fields.slice(11, 15).reduce((a, b) => a + b) },
    ];
  } catch {
    // It has ended meanwhile.
    return [];
  }
}
