import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';
import { type AttachmentSettings, NO_SETTINGS } from '../model/attachments.ts';
import { seal, unseal } from '../model/sealed.ts';
import type { LockedEnvironment } from './lock.ts';

export async function loadAttachment(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  workflow: string,
): Promise<AttachmentSettings> {
  return (await loadAttachments(queries, keyring, [environmentId]))(environmentId, workflow);
}

/** Gives the function that says what one of these environments keeps for a workflow. */
export async function loadAttachments(
  queries: Queries,
  keyring: Keyring,
  environmentIds: string[],
): Promise<(environmentId: string, workflow: string) => AttachmentSettings> {
  const rows = await queries.attachment.findMany({ where: { environmentId: { in: environmentIds } } });
  const sealed = new Map(rows.map((row) => [`${row.environmentId} ${row.workflow}`, row.settings]));
  return (environmentId, workflow) => {
    const found = sealed.get(`${environmentId} ${workflow}`);
    return found === undefined ? NO_SETTINGS : unseal(keyring, 'attachment', found);
  };
}

export async function saveAttachment(
  { tx, keyring, environment }: LockedEnvironment,
  workflow: string,
  settings: AttachmentSettings,
): Promise<void> {
  const id = { environmentId: environment.id, workflow };
  const data = { settings: seal(keyring, 'attachment', settings) };
  await tx.attachment.upsert({
    where: { environmentId_workflow: id },
    create: { ...id, ...data },
    update: data,
  });
}
