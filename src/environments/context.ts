import type { Keyring } from '../access/keyring.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { Database } from '../db/database.ts';

/** Where environments are kept. */
export interface DatabaseContext {
  db: Database;
  keyring: Keyring;
}

/** What a server has: the database, and git. */
export interface ServerContext extends DatabaseContext {
  catalog: Catalog;
}
