import type { Queries } from '../../db/database.ts';
import { isUniqueViolation } from '../../db/errors.ts';
import type { AccountLabel } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';

// The labels that the account suggests for environments. An environment holds copies, so no change here reaches one.

export function listAccountLabels(queries: Queries): Promise<AccountLabel[]> {
  return queries.accountLabel.findMany({ orderBy: [{ key: 'asc' }, { value: 'asc' }] });
}

export async function findAccountLabel(queries: Queries, label: AccountLabel): Promise<AccountLabel> {
  const found = await queries.accountLabel.findFirst({ where: label });
  if (found) return found;
  throw new Refusal('not_found', {
    code: 'label_not_found',
    message: `The account has no label "${label.key}" with the value "${label.value}".`,
    hint: 'Give its value as ?label_value=.',
  });
}

export async function addAccountLabel(queries: Queries, data: AccountLabel): Promise<void> {
  await queries.accountLabel.create({ data }).catch(refuseTaken);
}

export async function replaceAccountLabel(
  queries: Queries,
  label: AccountLabel,
  data: AccountLabel,
): Promise<void> {
  await queries.accountLabel
    .updateMany({ where: await findAccountLabel(queries, label), data })
    .catch(refuseTaken);
}

export async function removeAccountLabel(queries: Queries, label: AccountLabel): Promise<void> {
  await queries.accountLabel.deleteMany({ where: await findAccountLabel(queries, label) });
}

function refuseTaken(error: unknown): never {
  if (!isUniqueViolation(error)) throw error;
  const message = 'The account already has a label with that key and value.';
  throw new Refusal('conflict', { code: 'name_taken', path: 'key', message });
}
