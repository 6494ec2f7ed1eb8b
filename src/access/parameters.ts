import type { Values } from '../blueprint/scope.ts';
import type { Queries } from '../db/database.ts';
import type { Parameter } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import type { Keyring } from './keyring.ts';
import { ACCOUNT, columnsOf, describeLevel, type Level } from './spaces.ts';

interface ParameterFields {
  name: string;
  value: string;
  sensitive: boolean;
  description?: string;
}

/** A sensitive parameter's value is never shown. */
type ParameterView = Pick<Parameter, 'name' | 'sensitive' | 'description'> & { value: string | null };

/**
 * The values that a space's templates read, by lower-case name. The space's own outrank the account's, except where
 * the environment is bound to one of the two.
 */
export async function loadParameters(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  names: string[],
  environmentId?: string,
): Promise<Values> {
  if (names.length === 0) return {};
  const rows = await queries.$queryRaw<Pick<Parameter, 'key' | 'value' | 'sensitive'>[]>`
    SELECT key, value, sensitive FROM parameters p
    WHERE level IN (${ACCOUNT}, ${spaceId}) AND key = ANY (${[...new Set(names.map(keyOf))]}::text[]) AND NOT EXISTS (
      SELECT FROM bindings
      WHERE environment_id = ${environmentId ?? null} AND type = 'parameter' AND name = p.key AND level <> p.level)
    ORDER BY level`;
  return Object.fromEntries(
    rows.map((row) => [row.key, { data: valueOf(keyring, row), supplied: true, sensitive: row.sensitive }]),
  );
}

export async function parameterNames(queries: Queries, spaceId: number): Promise<string[]> {
  const rows = await queries.parameter.findMany({
    where: { level: { in: [ACCOUNT, spaceId] } },
    select: { name: true },
  });
  return rows.map(({ name }) => name);
}

export async function listParameters(
  queries: Queries,
  keyring: Keyring,
  level: Level,
): Promise<ParameterView[]> {
  const rows = await queries.parameter.findMany({ where: columnsOf(level), orderBy: { key: 'asc' } });
  return rows.map((row) => view(keyring, row));
}

export async function readParameter(
  queries: Queries,
  keyring: Keyring,
  level: Level,
  name: string,
): Promise<ParameterView> {
  return view(keyring, await find(queries, level, name));
}

export async function createParameter(
  queries: Queries,
  keyring: Keyring,
  level: Level,
  fields: ParameterFields,
): Promise<void> {
  const data = {
    ...fields,
    ...columnsOf(level),
    key: keyOf(fields.name),
    value: keyring.seal('parameter', fields.value),
  };
  const { count } = await queries.parameter.createMany({ data, skipDuplicates: true });
  if (count > 0) return;
  throw new Refusal('conflict', {
    code: 'parameter_exists',
    message: `${describeLevel(level)} already has a parameter "${fields.name}", in some letter case.`,
    hint: 'Change it with PUT.',
  });
}

export async function editParameter(
  queries: Queries,
  keyring: Keyring,
  level: Level,
  name: string,
  changes: Partial<Omit<ParameterFields, 'name'>>,
): Promise<void> {
  const row = await find(queries, level, name);
  if (row.sensitive && changes.sensitive === false && changes.value === undefined) {
    throw new Refusal('invalid', {
      code: 'value_required',
      message: `Making "${row.name}" not sensitive would show its value.`,
      hint: 'Give a value along with the change.',
    });
  }
  if (changes.value === '' && (changes.sensitive ?? row.sensitive)) {
    throw new Refusal('invalid', {
      code: 'value_required',
      message: `The sensitive parameter "${row.name}" cannot be emptied.`,
      hint: 'Give a value. To keep the secret, leave "value" out.',
    });
  }
  const value = changes.value === undefined ? undefined : keyring.seal('parameter', changes.value);
  await queries.parameter.updateMany({
    where: { level: row.level, key: row.key },
    data: { ...changes, value, exposedUntil: changes.sensitive && !row.sensitive ? new Date() : undefined },
  });
}

export async function removeParameter(queries: Queries, level: Level, name: string): Promise<void> {
  const row = await find(queries, level, name);
  await queries.parameter.deleteMany({ where: { level: row.level, key: row.key } });
}

async function find(queries: Queries, level: Level, name: string): Promise<Parameter> {
  const row = await queries.parameter.findFirst({ where: { ...columnsOf(level), key: keyOf(name) } });
  if (row) return row;
  throw new Refusal('not_found', {
    code: 'parameter_not_found',
    message: `${describeLevel(level)} has no parameter "${name}".`,
  });
}

export function keyOf(name: string): string {
  return name.toLowerCase();
}

export function valueOf(keyring: Keyring, row: Pick<Parameter, 'value'>): string {
  return keyring.open('parameter', row.value) as string;
}

function view(keyring: Keyring, row: Parameter): ParameterView {
  const { name, sensitive, description } = row;
  return { name, sensitive, description, value: sensitive ? null : valueOf(keyring, row) };
}
