import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { readBlueprint, type Reading } from '../blueprint/read.ts';
import { kinds } from '../grains/kinds.ts';
import { parseStored, stringifyStored } from '../json-text.ts';

const MOST_CHARACTERS = 4 * 1024 * 1024;

/** As JSON, which gives each caller a copy of its own, and has a size. */
const readings = new LRUCache<string, string>({
  maxSize: MOST_CHARACTERS,
  sizeCalculation: (json) => json.length,
});

/** Reading is a third of a launch, and the same files are launched again and again. */
export function readOnce(content: Uint8Array): Reading {
  const digest = createHash('sha256').update(content).digest('base64');
  const json = readings.get(digest) ?? stringifyStored(readBlueprint(content, kinds));
  readings.set(digest, json);
  return parseStored(json) as Reading;
}
