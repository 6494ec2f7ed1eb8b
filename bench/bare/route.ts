// Fastify and Prisma with nothing else: one route that reads one row.
import { PrismaPg } from '@prisma/adapter-pg';
import Fastify from 'fastify';
import { PrismaClient } from '../../src/db/generated/client.ts';

const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL }) });
const app = Fastify();
app.get<{ Params: { id: string } }>('/environments/:id', ({ params: { id } }) =>
  prisma.environment.findUniqueOrThrow({ where: { id } }),
);
process.send?.(await app.listen({ host: '127.0.0.1', port: 0 }));
