import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { Api } from '../route.ts';

// The same place from src/ and from dist/.
const BUILT = fileURLToPath(new URL('../../../dist/portal/', import.meta.url));

export async function portalRoutes(app: Api): Promise<void> {
  // The demo runs from the source, and has no use for a built portal.
  await app.register(fastifyStatic, { root: BUILT, serve: false, suppressWarning: true });
  const options = { config: { permission: 'public' }, schema: { hide: true } } as const;

  for (const page of ['/', '/login', '/login/*', '/spaces', '/spaces/*', '/account', '/account/*']) {
    app.get(page, options, (_request, reply) =>
      reply
        .header('cache-control', 'no-cache')
        .sendFile('index.html', { cacheControl: false, lastModified: false, etag: false }),
    );
  }
  // The link that Torque's clients print.
  app.get<{ Params: { space: string; id: string } }>('/:space/sandboxes/:id', options, ({ params }, reply) =>
    reply.redirect(
      `/spaces/${encodeURIComponent(params.space)}/environments/${encodeURIComponent(params.id)}`,
    ),
  );
  // An asset's name holds the hash of its content.
  app.get<{ Params: { file: string } }>('/assets/:file', options, ({ params }, reply) =>
    reply.sendFile(params.file, `${BUILT}assets`, { maxAge: '1y', immutable: true }),
  );
}
