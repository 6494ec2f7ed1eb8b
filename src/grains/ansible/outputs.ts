import { basename } from 'node:path';
import { parseStored } from '../../json-text.ts';
import { isJsonObject, type JsonObject } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import { readEnd } from '../sdk/files.ts';

/** Well over a grain's limit, which counts compact UTF-8 where these files hold spaces and escapes. */
const largestMebibytes = 8;

/** Merges the files that exist, later over earlier. One that cannot be read does not cost the others. */
export async function readOutputs(paths: string[]): Promise<{ outputs: JsonObject; error?: Problem }> {
  let outputs: JsonObject = {};
  let error: Problem | undefined;
  for (const path of paths) {
    const file = await readEnd(path, largestMebibytes * 1024 * 1024);
    if (!file) continue;
    const exported = file.whole ? readExported(file.text) : undefined;
    if (isJsonObject(exported)) outputs = { ...outputs, ...exported };
    else error = file.whole ? notAnObject(path) : tooLarge;
  }
  return { outputs, ...(error && { error }) };
}

/** Our plugins write the stored form, which keeps integer keys. */
function readExported(text: string): unknown {
  try {
    return parseStored(text);
  } catch {
    return undefined;
  }
}

const tooLarge: Problem = {
  code: 'outputs_too_large',
  message: `The playbook exported more than ${String(largestMebibytes)} MiB of outputs.`,
  hint: 'Store large data elsewhere, and export where it is.',
};

function notAnObject(path: string): Problem {
  return {
    code: 'invalid_outputs',
    message: `The playbook left a ${basename(path)} that is not a JSON object.`,
    hint: 'Export outputs with torque.collections.export_torque_outputs.',
  };
}
