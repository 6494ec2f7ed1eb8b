import { LRUCache } from 'lru-cache';
import type { Keyring } from '../../access/keyring.ts';
import { loadParameters } from '../../access/parameters.ts';
import { readAllowedTargets } from '../../access/targets.ts';
import type { SourceUse } from '../../blueprint/model.ts';
import { namesRead, renderOverrides, templatesOf } from '../../blueprint/overrides.ts';
import type { Values } from '../../blueprint/scope.ts';
import type { Queries } from '../../db/database.ts';
import { asText } from '../../json-text.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import { applyOverrides, type HttpDetails, urlOf } from './details.ts';
import { type Choice, extractChoices } from './extract.ts';
import { requestBody } from './request.ts';
import { findUsableSource } from './store.ts';

const SECRET_HEADER = /auth|cookie|credential|key|pass|secret|session|sign|token/i;

/** A form is read again after each edit, and must not ask its sources each time. Failures are remembered too. */
const recent = new LRUCache<string, Promise<Choice[]>>({ max: 50, ttl: 10_000, ttlAutopurge: true });

/** Where a source is asked, and the values that the inputs have so far. */
export interface ChoiceContext {
  queries: Queries;
  keyring: Keyring;
  spaceId: number;
  values: Values;
}

/** The inputs without which the source cannot be asked. A sensitive one is never sent. */
export function findAwaited(use: SourceUse, values: Values): string[] {
  const paths = use.overrides.flatMap(({ field, template }) => (field === 'path' ? [template] : []));
  const inPath = namesRead(paths, 'inputs', true);
  return namesRead(templatesOf(use), 'inputs', true).filter((name) => {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    // With a part left empty, a path would name something else.
    return name !== '' && (!value || value.sensitive || (value.data === '' && inPath.includes(name)));
  });
}

export async function loadChoices(
  { queries, keyring, spaceId, values }: ChoiceContext,
  use: SourceUse,
  { search, mayBeOld }: { search: string; mayBeOld: boolean },
): Promise<Choice[]> {
  const details = await findUsableSource(queries, keyring, spaceId, use.name);
  const params = await loadParameters(queries, keyring, spaceId, namesRead(templatesOf(use), 'params'));
  const inputs = Object.fromEntries(Object.entries(values).filter(([, { sensitive }]) => !sensitive));
  const fields = applyOverrides(details, renderOverrides(use, { inputs, params, search }));
  const allowed = await readAllowedTargets(queries);
  const secrets = secretsOf(details, params);
  const ask = async (): Promise<Choice[]> =>
    extractChoices(await requestBody(urlOf(details, fields), details, allowed), fields, secrets);

  const key = keyring.digest(JSON.stringify([details, fields, allowed, secrets]));
  const remembered = mayBeOld ? recent.get(key) : undefined;
  if (remembered) return remembered;
  const choices = ask();
  recent.set(key, choices);
  return choices;
}

/** Says which input has no choices, and why. */
export function explainFailure(input: string, { name }: SourceUse, error: unknown): Problem {
  if (!(error instanceof Refusal)) throw error;
  const { message, hint } = problemOf(error);
  return {
    code: 'input_source_failed',
    message: `The input "${input}" got no choices from the source "${name}". ${message}`,
    path: `inputs.${input}`,
    hint,
  };
}

function secretsOf({ headers }: HttpDetails, params: Values): string[] {
  const credentials = Object.entries(headers).flatMap(([name, value]) =>
    SECRET_HEADER.test(name) ? [value] : [],
  );
  return [
    ...credentials.flatMap((value) => [value, value.replace(/^\w+ +/, '')]),
    ...Object.values(params).flatMap(({ data, sensitive }) => (sensitive ? [asText(data)] : [])),
  ];
}
