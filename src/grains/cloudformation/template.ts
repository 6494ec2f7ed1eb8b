import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { decodeText } from '../../blueprint/decode.ts';
import { Refusal } from '../../problem.ts';
import { sizeOf } from '../sdk/files.ts';
import { findSourceFile } from '../sdk/source-file.ts';
import type { Checkout } from '../sdk/workspace.ts';
import type { StackJob } from './job.ts';
import { parseTemplate } from './template-document.ts';
import type { Definition, Upload } from './tool/messages.ts';

// CloudFormation's limits, for a template in a request and for one in S3.
const MAX_INLINE_BYTES = 51_200;
const MAX_BYTES = 2 ** 20;

type Storage = Required<NonNullable<StackJob['storage']>>;

export interface PackagedTemplate extends Pick<Definition, 'template' | 'uploads'> {
  /** The names of its `NoEcho` parameters. */
  secretNames: string[];
}

/** Reads a template. With `storage`, it and the templates that it names by path are to go to S3, under their digests. */
export async function packageTemplate(
  { root, path: main }: Checkout,
  storage: Storage | undefined,
): Promise<PackagedTemplate> {
  const uploads = new Map<string, Upload>();

  async function load(path: string, parents: string[]): Promise<{ body: string; secretNames: string[] }> {
    if (parents.includes(path)) throw invalid(path, 'is nested in itself', 'Correct its TemplateURL.');
    let body = await readTemplate({ root, path });
    const { nested = [], parameters = [] } = parseTemplate(body) ?? {};
    for (const { path: relative, start, end } of nested.toReversed()) {
      if (!storage) throw needsStorage(path, `nests the file "${relative}"`);
      const child = posix.join(posix.dirname(path), relative.replaceAll('\\', '/'));
      const upload = uploads.get(child) ?? uploadOf((await load(child, [...parents, path])).body, storage);
      uploads.set(child, upload);
      body = body.slice(0, start) + JSON.stringify(urlOf(upload)) + body.slice(end);
    }
    return { body, secretNames: parameters.filter(({ isNoEcho }) => isNoEcho).map(({ name }) => name) };
  }

  const { body, secretNames } = await load(main, []);
  if (storage) {
    const upload = uploadOf(body, storage);
    return { template: { TemplateURL: urlOf(upload) }, uploads: [...uploads.values(), upload], secretNames };
  }
  if (Buffer.byteLength(body) > MAX_INLINE_BYTES) throw needsStorage(main, 'is over 51,200 bytes');
  return { template: { TemplateBody: body }, uploads: [], secretNames };
}

async function readTemplate(checkout: Checkout): Promise<string> {
  const { file } = await findSourceFile(checkout, 'template');
  // UTF-16 takes twice the room.
  const isReadable = ((await sizeOf(file)) ?? 0) <= 2 * MAX_BYTES;
  const text = isReadable ? decodeText(await readFile(file)) : undefined;
  if (text !== undefined && Buffer.byteLength(text) <= MAX_BYTES) return text;
  throw invalid(checkout.path, "is over CloudFormation's limit of 1 MiB", 'Split it into nested stacks.');
}

function uploadOf(body: string, { bucket, region, keyPrefix }: Storage): Upload {
  const digest = createHash('sha256').update(body).digest('hex');
  return { bucket, region, key: posix.join('/', keyPrefix, `${digest}.template`).slice(1), body };
}

function urlOf({ bucket, region, key }: Upload): string {
  const domain = region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com';
  return `https://s3.${region}.${domain}/${bucket}/${key.split('/').map(encodeURIComponent).join('/')}`;
}

function needsStorage(path: string, cause: string): Refusal {
  return new Refusal('invalid', {
    code: 'template_storage_needed',
    message: `The template "${path}" ${cause}, so CloudFormation takes it only from S3.`,
    hint: 'Add "template-storage" to the grain, with the "bucket-name" of a bucket that its credential may write to.',
    path,
  });
}

function invalid(path: string, fault: string, hint: string): Refusal {
  const message = `The template "${path}" ${fault}.`;
  return new Refusal('invalid', { code: 'invalid_template', message, hint, path });
}
