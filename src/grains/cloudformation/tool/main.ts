import { readFile } from 'node:fs/promises';
import { apply, plan } from './deploy.ts';
import { destroy, leaveRegion } from './destroy.ts';
import { dryRun } from './dry-run.ts';
import { explain } from './hints.ts';
import type { Reply, Request } from './messages.ts';
import { requireAccount } from './stacks.ts';

// A process of its own. It reads a request from a file, logs to standard error, and replies on standard output.

const request = JSON.parse(await readFile(String(process.argv[2]), 'utf8')) as Request;
const reply = await answer().catch((error: unknown): Reply => {
  const changedNothing = request.action === 'plan' && request.stack.id !== undefined;
  return { outcome: { error: explain(error), changedNothing, outputs: {}, warnings: [] } };
});
process.stdout.write(JSON.stringify(reply));

async function answer(): Promise<Reply> {
  const { stack } = request;
  if (request.action !== 'apply') await requireAccount(stack);
  switch (request.action) {
    case 'plan':
      return plan(stack, request.definition);
    case 'apply':
      return { outcome: await apply(stack, request.changeSet) };
    case 'preview':
    case 'drift_check':
      return { outcome: await dryRun(stack, request.definition, request.action) };
    case 'destroy':
      return { outcome: await destroy(stack, request.isDryRun) };
    case 'leave_region':
      return { outcome: await leaveRegion(stack, request.isDryRun) };
  }
}
