import type { S3 } from '@aws-sdk/client-s3';
import type { Problem } from '../../../problem.ts';
import type { StoredTemplate } from '../record.ts';
import { CLIENT_SETTINGS } from './clients.ts';
import { explain } from './hints.ts';
import type { Upload } from './messages.ts';

export async function upload(uploads: Upload[]): Promise<void> {
  for (const { bucket, region, key, body } of uploads) {
    console.error(`Uploading a template to s3://${bucket}/${key}.`);
    await (await clientFor(region)).putObject({ Bucket: bucket, Key: key, Body: body });
  }
}

/** Gives a warning for each that stays: a template in a bucket must not keep an environment from ending. */
export async function removeUploads(uploads: StoredTemplate[]): Promise<Problem[]> {
  const warnings: Problem[] = [];
  for (const { bucket, region, key } of uploads) {
    await (await clientFor(region)).deleteObject({ Bucket: bucket, Key: key }).catch((error: unknown) => {
      if (error instanceof Error && error.name === 'NoSuchBucket') return;
      const message = `The template s3://${bucket}/${key} could not be deleted. ${explain(error).message}`;
      warnings.push({ code: 'template_not_deleted', message });
    });
  }
  return warnings;
}

async function clientFor(region: string): Promise<S3> {
  const { S3 } = await import('@aws-sdk/client-s3');
  return new S3({ ...CLIENT_SETTINGS, region });
}
