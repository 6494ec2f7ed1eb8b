import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

interface Process {
  pid: number;
  parent: number;
  ticks: number;
}

/** What this process and all under it have used, with their children that have ended. It takes Linux. */
export function cpuSeconds(): number {
  return familyOf(process.pid).reduce((sum, { ticks }) => sum + ticks, 0) / TICKS_PER_SECOND;
}

/** A process and all under it. */
export function familyOf(pid: number): Process[] {
  const processes = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcess);
  const family = processes.filter((each) => each.pid === pid);
  for (const member of family) family.push(...processes.filter(({ parent }) => parent === member.pid));
  return family;
}

function readProcess(pid: string): Process[] {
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
