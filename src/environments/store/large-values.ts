import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';
import { stringifyStored } from '../../json-text.ts';
import { entriesOf, isCollection, isJsonObject, type Json, mapOf } from '../../json.ts';
import { openEnvelope, type Repeated, seal, type Sealed, sealEnvelope, unseal } from '../model/sealed.ts';

/** In characters. */
const LARGE = 16 * 1024;
/** Stands in for a large value. No key of a user's holds a NUL. */
const REFERENCE = '\0large';

/** Seals values that many grains repeat, with each large part stored once for the environment. */
export interface ValueStore {
  seal<P extends Repeated>(purpose: P, value: Sealed[P]): Promise<string>;
  open<P extends Repeated>(purpose: P, sealed: string): Promise<Sealed[P]>;
}

/** It remembers what it has read and written, so it must not outlast the request or the transaction. */
export function openValueStore(queries: Queries, keyring: Keyring, environmentId: string): ValueStore {
  const stored = new Set<string>();
  const loaded = new Map<string, Json>();

  return {
    async seal(purpose, whole) {
      const parts = new Map<string, Json>();
      const { value } = extractLarge(whole as unknown as Json, (part) => {
        const id = keyring.digest(stringifyStored(part));
        parts.set(id, part);
        return id;
      });
      for (const [id, part] of parts) {
        if (stored.has(id)) continue;
        if ((await queries.largeValue.count({ where: { environmentId, id } })) === 0) {
          await queries.$executeRaw`
            INSERT INTO large_values (environment_id, id, data)
            VALUES (${environmentId}, ${id}, ${seal(keyring, 'largeValue', part)})`;
        }
        stored.add(id);
      }
      return sealEnvelope(keyring, purpose, { value, ...(parts.size > 0 && { large: [...parts.keys()] }) });
    },
    async open<P extends Repeated>(purpose: P, sealed: string) {
      const { value, large = [] } = openEnvelope(keyring, purpose, sealed);
      for (const id of large.filter((each) => !loaded.has(each))) {
        const { data } = await queries.largeValue.findUniqueOrThrow({
          where: { environmentId_id: { environmentId, id } },
        });
        loaded.set(id, unseal(keyring, 'largeValue', data));
      }
      return (large.length > 0 ? insertLarge(value as Json, loaded) : value) as Sealed[P];
    },
  };
}

/** Replaces the innermost parts that are large. `size` is undefined for a value in which a part was replaced. */
function extractLarge(value: Json, keep: (part: Json) => string): { value: Json; size?: number } {
  let size: number | undefined = typeof value === 'string' ? value.length : 8;
  const rest = mapItems(value, (item, key) => {
    const inner = extractLarge(item, keep);
    size = size === undefined || inner.size === undefined ? undefined : size + key.length + inner.size;
    return inner.value;
  });
  return (size as number | undefined) !== undefined && size >= LARGE
    ? { value: { [REFERENCE]: keep(value) } }
    : { value: rest, size };
}

function insertLarge(value: Json, parts: ReadonlyMap<string, Json>): Json {
  const id = isJsonObject(value) ? value[REFERENCE] : undefined;
  return typeof id === 'string'
    ? (parts.get(id) ?? value)
    : mapItems(value, (item) => insertLarge(item, parts));
}

function mapItems(value: Json, change: (item: Json, key: string) => Json): Json {
  if (!isCollection(value)) return value;
  if (Array.isArray(value)) return value.map((item) => change(item, ''));
  return mapOf(entriesOf(value).map(([key, item, isInteger]) => [key, change(item, key), isInteger]));
}
