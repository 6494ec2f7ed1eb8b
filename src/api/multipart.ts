import type { FastifyRequest } from 'fastify';
import { malformed } from './wire/fields.ts';

/** The files in a form's field `file`, each with its content in base64, as a JSON body would have it. */
export async function readFormFiles(
  { headers }: FastifyRequest,
  body: Buffer,
): Promise<[FormFile, ...FormFile[]]> {
  const message = new Response(new Uint8Array(body), {
    headers: { 'content-type': headers['content-type'] ?? '' },
  });
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- It is discouraged for large bodies, and this one is limited.
  const parts = (await message.formData().catch(() => undefined))?.getAll('file') ?? [];
  const files = parts.filter((part) => part instanceof File);
  const [first, ...rest] = await Promise.all(
    files.map(async (file) => ({
      name: file.name,
      content: Buffer.from(await file.arrayBuffer()).toString('base64'),
    })),
  );
  if (first && files.length === parts.length) return [first, ...rest];
  throw malformed('file', 'The form must have a file in the field "file".');
}

interface FormFile {
  name: string;
  content: string;
}
