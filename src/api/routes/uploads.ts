import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { DatabaseContext } from '../../environments/context.ts';
import { visibleTo } from '../../environments/store/relationships.ts';
import { MAX_UPLOAD_MIB, MIB } from '../../inputs/uploads/limits.ts';
import { addUpload, findUpload } from '../../inputs/uploads/store.ts';
import { Refusal } from '../../problem.ts';
import { readFormFiles } from '../multipart.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { base64 } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Environments'];

const newUpload = z.object({ files: z.array(z.object({ name: z.string(), content: base64 })) }).meta({
  id: 'NewUpload',
  description: 'Or send multipart/form-data, with the field `file` once for each file.',
  examples: [{ files: [{ name: 'hosts.txt', content: 'd2ViMQo=' }] }],
});

const uploadSchema = z
  .object({
    id: z.string().describe('The value for an input of type `file`.'),
    files: z.array(z.object({ name: z.string(), size: z.number().int() })),
  })
  .meta({ id: 'Upload' });

/** A plugin, so that no other route takes multipart bodies. */
export function uploadRoutes({ db, keyring }: DatabaseContext): (api: Api) => Promise<void> {
  return (api) => {
    api.addContentTypeParser(
      'multipart/form-data',
      { parseAs: 'buffer' },
      async (request: FastifyRequest, body: Buffer) => ({
        files: await readFormFiles(request, body),
      }),
    );

    api.post(
      `${SPACE}/uploads`,
      {
        // Base64 takes a third more.
        bodyLimit: Math.ceil(MAX_UPLOAD_MIB * 1.4) * MIB,
        config: { permission: 'member', isStrict: true },
        schema: {
          operationId: 'uploadFiles',
          summary: 'Upload the files for an input',
          description:
            'Only the caller can give the upload to a launch or an update. Unused, it is removed after a day.',
          tags,
          params: inSpace,
          body: newUpload,
          response: { 200: uploadSchema, ...errorReplies(404, 409, 422) },
        },
      },
      ({ body, caller, space }) =>
        addUpload(db, keyring, { spaceId: space.id, actor: caller.email }, body.files),
    );

    api.get(
      `${SPACE}/uploads/:name`,
      {
        config: { permission: 'member', isStrict: true },
        schema: {
          operationId: 'getUpload',
          summary: "List an upload's files",
          description: 'For its uploader, and for those who may see an environment that uses it.',
          tags,
          params: inSpace.extend({ name: z.string().describe("The upload's id.") }),
          response: { 200: uploadSchema, ...errorReplies(404) },
        },
      },
      async ({ params: { name: id }, caller, space }) => {
        const uploader = { spaceId: space.id, actor: caller.email };
        const visible = { spaceId: space.id, ...visibleTo(caller, space.id) };
        const files = await findUpload(db.prisma, keyring, uploader, id, visible);
        if (files) return { id, files };
        throw new Refusal('not_found', { code: 'upload_not_found', message: `You have no upload "${id}".` });
      },
    );
    return Promise.resolve();
  };
}
