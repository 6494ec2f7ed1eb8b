import { randomUUID } from 'node:crypto';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterEach, beforeAll, vi } from 'vitest';
import { createKeyring } from '../../src/access/keyring.ts';
import type { Catalog, SpaceRef } from '../../src/catalog/catalog.ts';
import { connectRepository, listRepositories, requestSync } from '../../src/catalog/repositories.ts';
import { syncRepository } from '../../src/catalog/sync.ts';
import { type Database, openDatabase } from '../../src/db/database.ts';
import { afterFile } from '../support/cleanup.ts';
import { createTestDatabase } from '../support/database.ts';

let db: Database;
let root: string;

/** Adds a test file's hooks. */
export function setUpCatalogs() {
  beforeAll(open);
  afterEach(() => {
    vi.unstubAllEnvs();
  });
}

async function open() {
  db = openDatabase(await createTestDatabase(), pino({ level: 'silent' }));
  root = await mkdtemp(join(tmpdir(), 'grainyard-catalog-'));
  afterFile(async () => {
    await db.close();
    await rm(root, { recursive: true, force: true });
  });
}

export function blueprint(description = 'A site'): string {
  return `spec_version: 2
description: ${description}
grains:
  web:
    kind: ansible
    spec:
      source:
        path: site.yml
`;
}

export function scratchDirectory(): Promise<string> {
  return mkdtemp(join(root, 'scratch-'));
}

/** A server with a data directory of its own, on the test file's database. */
export function newCatalog(): Catalog {
  return { db, keyring: createKeyring('ab'.repeat(32)), mirrorsDir: join(root, randomUUID(), 'mirrors') };
}

/** A new space, with the test in the place of the queue's workers. */
export async function setUp() {
  const catalog = newCatalog();
  const space: SpaceRef = await db.prisma.space.create({ data: { name: randomUUID() } });
  const row = (name: string) =>
    db.prisma.repository.findUniqueOrThrow({ where: { spaceId_name: { spaceId: space.id, name } } });
  const work = async () => {
    for (const { id } of await listRepositories(catalog, space)) await syncRepository(catalog, String(id));
  };
  return {
    catalog,
    space,
    row,
    work,
    mirrors: async () => (await readdir(catalog.mirrorsDir)).map((name) => join(catalog.mirrorsDir, name)),
    connect: async (name: string, url: string, branch?: string) => {
      await connectRepository(catalog, space, { name, url, branch });
      await work();
      return row(name);
    },
    sync: async (name: string) => {
      await requestSync(catalog, space, name);
      await work();
      return row(name);
    },
  };
}

/** Whatever starts git from here to the end of the test fails. */
export function hideGit(): void {
  vi.stubEnv('PATH', '/nonexistent');
}

export function refusal(reason: string, problem: Record<string, unknown>) {
  return { reason, problems: [problem] };
}
