import { type Client, unwrap } from './client.ts';
import type { Schemas } from './types.ts';

/** Uploads the files for one input of type `file`. The reply's `id` is that input's value. */
export function uploadFiles(client: Client, space: string, files: File[]): Promise<Schemas['Upload']> {
  const form = new FormData();
  for (const file of files) form.append('file', file);
  return unwrap(
    client.POST('/api/spaces/{space}/uploads', {
      params: { path: { space } },
      body: { files: [] },
      bodySerializer: () => form,
    }),
  );
}
