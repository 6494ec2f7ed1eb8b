import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { addIcon, type IconListing, listIcons, removeIcon } from '../../catalog/icons.ts';
import { slicePage } from '../../db/paging.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { readFormFiles } from '../multipart.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { base64, done, name } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Blueprints'];
const ICONS = `${SPACE}/blueprint_icons`;

const iconSchema = z.object({ file_name: z.string(), key: z.string() }).meta({ id: 'CustomIcon' });
const upload = z.object({ file_name: name, file: base64 }).meta({
  id: 'NewCustomIcon',
  description: 'Or send multipart/form-data with the field `file`.',
  examples: [{ file_name: 'empty.svg', file: 'PHN2Zy8+' }],
});

/** A plugin, so that no other route takes multipart bodies. */
export function iconRoutes({ db }: DatabaseContext): (api: Api) => Promise<void> {
  return (api) => {
    api.addContentTypeParser('multipart/form-data', { parseAs: 'buffer' }, readUpload);

    api.get(
      ICONS,
      {
        config: { permission: 'developer' },
        schema: {
          operationId: 'listIcons',
          summary: "List a space's custom icons",
          tags,
          params: inSpace,
          querystring: pagingQuery("the file's name"),
          response: { 200: z.array(iconSchema), ...errorReplies(404) },
        },
      },
      async ({ query, space }, reply) => {
        const page = slicePage(await listIcons(db.prisma, space), query, ({ fileName }) => [fileName]);
        return itemsOf(reply, page).map(presentIcon);
      },
    );

    api.post(
      ICONS,
      {
        config: { permission: 'space_admin' },
        schema: {
          operationId: 'uploadIcon',
          summary: 'Upload a custom icon',
          tags,
          params: inSpace,
          body: upload,
          response: { 200: iconSchema, ...errorReplies(404, 409, 422) },
        },
      },
      async ({ body, space }) => presentIcon(await addIcon(db.prisma, space, body.file_name, body.file)),
    );

    api.delete(
      ICONS,
      {
        config: { permission: 'space_admin' },
        schema: {
          operationId: 'removeIcon',
          summary: 'Remove a custom icon',
          tags,
          params: inSpace,
          querystring: z.object({ key: name }),
          response: { 200: done, ...errorReplies(404) },
        },
      },
      async ({ query, space }) => {
        await removeIcon(db.prisma, space, query.key);
        return {};
      },
    );
    return Promise.resolve();
  };
}

async function readUpload(request: FastifyRequest, body: Buffer): Promise<z.input<typeof upload>> {
  const [file] = await readFormFiles(request, body);
  return { file_name: file.name, file: file.content };
}

function presentIcon({ fileName, key }: IconListing): z.infer<typeof iconSchema> {
  return { file_name: fileName, key };
}
