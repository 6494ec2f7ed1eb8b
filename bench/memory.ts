import { readFileSync, writeFileSync } from 'node:fs';

const KIB_PER_MB = 1e6 / 1024;

/** In MB, like all here. Pages that processes share are divided among them. */
export function proportionalSize(pid: number): number {
  return readSize(`/proc/${pid}/smaps_rollup`, 'Pss');
}

/** The most that was resident since the process began, or since `resetPeak`. */
export function peakSize(pid: number): number {
  return readSize(`/proc/${pid}/status`, 'VmHWM');
}

/** See proc_pid_clear_refs(5). */
export function resetPeak(pid: number): void {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

function readSize(file: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(file, 'utf8'))?.[1]) / KIB_PER_MB;
}
