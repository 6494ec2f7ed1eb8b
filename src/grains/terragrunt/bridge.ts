import { chmod, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import type { Command, Exit, Workspace } from '../sdk/workspace.ts';
import { readText, replaceFile } from '../terraform/files.ts';
import { dropRepeatedErrors } from './output.ts';

/** `Request` in bridge.py, which says what each is for. */
export interface Request {
  program: string;
  root: string;
  outputs: Record<string, string>;
  refused: string;
  expected?: { folder: string; workspace: string; hasOwnBackend: boolean; planDigest?: string };
}

const callSchema = z.object({ folder: z.string(), env: z.record(z.string(), z.string().nullable()) });

/** How Terragrunt called Terraform: in which folder from the unit, and with which changes to the environment. */
export type Call = z.infer<typeof callSchema>;

/** Runs Terragrunt with bridge.py between it and Terraform. There is no `call` if it did not get that far. */
export async function runBridged(
  command: Omit<Command, 'file'>,
  request: Request,
  workspace: Workspace,
): Promise<{ exit: Exit; call?: Call }> {
  const file = join(workspace.scratch, 'bridge.py');
  const callFile = join(workspace.scratch, 'bridge-call.json');
  // A copy, because a package may lose the bit that lets Terragrunt execute it.
  await replaceFile(file, await readFile(new URL('./bridge.py', import.meta.url)));
  await chmod(file, 0o700);
  await replaceFile(join(workspace.scratch, 'bridge-request.json'), JSON.stringify(request));
  await rm(callFile, { force: true });
  const dropRepeats = dropRepeatedErrors();
  const { filter = (chunk: Buffer) => chunk } = command;
  const exit = await workspace.run({
    ...command,
    file,
    args: ['launch', ...command.args],
    env: { ...command.env, TG_TF_PATH: file, TERRAGRUNT_TFPATH: null, TG_TF_FORWARD_STDOUT: 'true' },
    filter: (chunk) => filter(dropRepeats(chunk)),
  });
  return { exit, call: callSchema.safeParse(parseJsonText((await readText(callFile)) ?? '')).data };
}
