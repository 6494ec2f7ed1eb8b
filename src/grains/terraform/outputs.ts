import { parseJsonText } from '../../blueprint/text-checks.ts';
import { isJsonObject, type Json } from '../../json.ts';
import { unwritten } from '../sdk/files.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Session } from './session.ts';
import { findState } from './state.ts';

export type Outputs = Pick<Outcome, 'outputs' | 'sensitiveOutputs'>;

/** Terraform is asked only when the state is elsewhere, or encrypted by OpenTofu. */
export async function readOutputs(session: Session): Promise<Outputs> {
  const kept = await outputsInState(session.run.scratch);
  if (kept) return kept;
  const listed = parseJsonText(await session.capture('output', ['-json']));
  if (listed === undefined) throw unwritten('the outputs');
  return outputsOf(listed);
}

export async function outputsInState(scratch: string): Promise<Outputs | undefined> {
  const state = parseJsonText((await findState(scratch)) ?? '');
  return isJsonObject(state) && isJsonObject(state.outputs) ? outputsOf(state.outputs) : undefined;
}

export function outputsOf(listed: Json | undefined): Outputs {
  const entries = Object.entries(isJsonObject(listed) ? listed : {}).flatMap(([name, output]) =>
    isJsonObject(output) ? [{ name, value: output.value ?? null, sensitive: output.sensitive === true }] : [],
  );
  return {
    outputs: Object.fromEntries(entries.map(({ name, value }) => [name, value])),
    sensitiveOutputs: entries.filter(({ sensitive }) => sensitive).map(({ name }) => name),
  };
}
