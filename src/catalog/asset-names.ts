import { createHash } from 'node:crypto';

const MAX_LENGTH = 80;

/**
 * Names each asset after its whole path, so that no other file bears on the name unless the two collide.
 * Then a written blueprint wins, and next the asset that had the name at the last sync (`earlier`, by path).
 */
export function nameAssets<T extends { path: string }>(
  assets: T[],
  written: string[],
  earlier: ReadonlyMap<string, string>,
): (T & { name: string })[] {
  const taken = new Set(written);
  const claim = (name: string | undefined): string | undefined => {
    if (name === undefined || taken.has(name)) return undefined;
    taken.add(name);
    return name;
  };
  const kept = assets.map(({ path }) => claim(earlier.get(path)));
  return assets.map((asset, index) => {
    const slug = slugOf(asset.path);
    let name = kept[index] ?? claim(slug);
    for (let attempt = 0; name === undefined; attempt++)
      name = claim(`${slug}-${tagOf(asset.path, attempt)}`);
    return { ...asset, name };
  });
}

/** A long path keeps its end, which says most. */
function slugOf(path: string): string {
  const words = path.replace(/\.\w+$/, '').match(/[\p{L}\p{N}_]+/gu) ?? ['root'];
  const end = words.join('-').slice(-MAX_LENGTH);
  return end.replace(/^[-\p{Cs}]+/u, '');
}

function tagOf(path: string, attempt: number): string {
  return createHash('sha256')
    .update(`${String(attempt)}:${path}`)
    .digest('hex')
    .slice(0, 6);
}
