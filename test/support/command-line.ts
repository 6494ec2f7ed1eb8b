import { Command } from 'commander';
import { vi } from 'vitest';
import { addCommands } from '../../src/cli/commands/add-commands.ts';

/** A command of the table in this process, which saves a second or two over a process of its own. */
export async function grainyard(...args: string[]) {
  const printed = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).flatMap((name) => [
    vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((printed[name] += String(text)))),
    vi.spyOn(process[name], 'on').mockReturnThis(),
  ]);
  try {
    const program = new Command();
    addCommands(program);
    await program.parseAsync(args, { from: 'user' });
    return { ...printed, code: process.exitCode, json: () => JSON.parse(printed.stdout) };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}
