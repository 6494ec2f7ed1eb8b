import type { Values } from '../blueprint/scope.ts';
import { compileTemplate } from '../blueprint/template/compile.ts';
import type { Database, Queries } from '../db/database.ts';
import type { Parameter } from '../db/generated/client.ts';
import { fetchPage, type Paged, searching } from '../db/paging.ts';
import { Refusal } from '../problem.ts';
import type { Keyring } from './keyring.ts';
import {
  ACCOUNT,
  columnsOf,
  describeLevel,
  type Inheritance,
  type Level,
  type SettingsQuery,
} from './spaces.ts';
import { requireVersion, versionOf } from './versions.ts';

interface ParameterFields {
  name: string;
  value: string;
  sensitive: boolean;
  description?: string;
}

/** A sensitive parameter's value is never shown. */
type ParameterView = Pick<Parameter, 'name' | 'sensitive' | 'description'> &
  Inheritance & { value: string | null; version: string };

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
  { inherited, ...paging }: SettingsQuery,
): Promise<Paged<ParameterView>> {
  const own = columnsOf(level).level;
  const where = {
    level: { in: inherited ? [own, ACCOUNT] : [own] },
    ...searching(paging.search, 'name', 'description'),
  };
  const { items, total } = await fetchPage(
    paging,
    (range) => queries.parameter.findMany({ where, orderBy: [{ key: 'asc' }, { level: 'desc' }], ...range }),
    () => queries.parameter.count({ where }),
  );
  const spaces = inherited
    ? await queries.parameter.findMany({ where: { level: own }, select: { key: true } })
    : [];
  const ownKeys = new Set(spaces.map(({ key }) => key));
  return {
    total,
    items: items.map((row) => ({
      ...view(keyring, row),
      ...(row.level !== own && { inherited: true, overridden: ownKeys.has(row.key) }),
    })),
  };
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
  checkName(fields.name);
  if (fields.sensitive && fields.value === '')
    throw valueRequired(`The sensitive parameter "${fields.name}" has no value.`, 'Give one.');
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
    hint: 'Edit that one, or choose another name.',
    path: 'name',
  });
}

export function editParameter(
  db: Database,
  keyring: Keyring,
  level: Level,
  name: string,
  { version, ...changes }: Partial<Omit<ParameterFields, 'name'>> & { version?: string },
): Promise<void> {
  return db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM parameters WHERE level = ${columnsOf(level).level} AND key = ${keyOf(name)} FOR UPDATE`;
    const row = await find(tx, level, name);
    requireVersion(`The parameter "${row.name}"`, versionOfParameter(row), version);
    if (row.sensitive && changes.sensitive === false && changes.value === undefined)
      throw valueRequired(
        `Making "${row.name}" not sensitive would show its value.`,
        'Give a value along with the change.',
      );
    if (changes.value === '' && (changes.sensitive ?? row.sensitive))
      throw valueRequired(
        `The sensitive parameter "${row.name}" cannot be emptied.`,
        'Give a value. To keep the secret, leave "value" out.',
      );
    const value = changes.value === undefined ? undefined : keyring.seal('parameter', changes.value);
    await tx.parameter.updateMany({
      where: { level: row.level, key: row.key },
      data: { ...changes, value, exposedUntil: changes.sensitive && !row.sensitive ? new Date() : undefined },
    });
  });
}

function valueRequired(message: string, hint: string): Refusal {
  return new Refusal('invalid', { code: 'value_required', path: 'value', message, hint });
}

/** Asks the template compiler, so that the rule cannot differ from what templates do. */
function checkName(name: string): void {
  const template = compileTemplate(`{{ .params.${name} }}`);
  if ('references' in template && template.references[0]?.keys[0] === name) return;
  throw new Refusal('invalid', {
    code: 'invalid_parameter_name',
    path: 'name',
    message: `A template cannot read a parameter named "${name}" as .params.NAME.`,
    hint: 'Use letters, digits, "_" and "-", as in db_host.',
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
  const value = sensitive ? null : valueOf(keyring, row);
  return {
    name,
    sensitive,
    description,
    value,
    version: versionOfParameter(row),
    inherited: false,
    overridden: false,
  };
}

function versionOfParameter({ value, sensitive, description }: Parameter): string {
  return versionOf(value, sensitive, description);
}
