import type { Keyring } from '../access/keyring.ts';
import type { Database } from '../db/database.ts';

export interface Catalog {
  db: Database;
  keyring: Keyring;
  /** A cache that belongs to one process and may be wiped at any time. */
  mirrorsDir: string;
}

export interface SpaceRef {
  id: number;
  name: string;
}
