import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

const IDLE_MS = 10_000;
const LONGEST_PARSE_MS = 20_000;

const program = `
  const { parentPort, workerData } = require('node:worker_threads');
  const { parse } = require(workerData);
  parentPort.on('message', ({ name, text }) =>
    parse(name, text).then(JSON.stringify, () => null).then((json) => parentPort.postMessage(json)));
`;

let worker: Worker | undefined;
let idle: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();

/**
 * A file in Terraform's JSON syntax, or undefined if it is no HCL. The parser is HashiCorp's, as WebAssembly. It holds
 * about 90 MB and does not survive every input, so it has a thread of its own, which ends when idle.
 */
export function convertHcl(name: string, text: string): Promise<string | undefined> {
  const result = queue.then(() => ask(name, text));
  queue = result.catch(() => undefined);
  return result;
}

/** Makes text literal where Terraform reads a template. */
export function escapeTemplate(text: string): string {
  return text.replace(/([$%])\{/g, '$1$1{');
}

async function ask(name: string, text: string): Promise<string | undefined> {
  clearTimeout(idle);
  const thread = (worker ??= start());
  thread.ref();
  thread.postMessage({ name, text });
  try {
    const signal = AbortSignal.timeout(LONGEST_PARSE_MS);
    const [json] = (await once(thread, 'message', { signal })) as [string | null];
    thread.unref();
    idle = setTimeout(stop, IDLE_MS).unref();
    return json ?? undefined;
  } catch {
    stop();
    return undefined;
  }
}

function start(): Worker {
  const workerData = createRequire(import.meta.url).resolve('@cdktn/hcl2json');
  const thread = new Worker(program, { eval: true, execArgv: [], workerData });
  return thread.on('error', () => {
    if (worker === thread) stop();
  });
}

function stop(): void {
  void worker?.terminate();
  worker = undefined;
}
