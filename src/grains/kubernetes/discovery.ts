import { posix } from 'node:path';
import { Refusal } from '../../problem.ts';
import { parseDocuments } from '../cluster/parse.ts';
import { clusterWiring } from '../cluster/wiring.ts';
import type { Asset, CommitFiles } from '../sdk/discovery.ts';
import { KUSTOMIZATION, MANIFEST_FILE, objectsIn } from './manifests.ts';

/** A folder that holds nothing but manifests is one asset. In any other folder, each manifest is. */
export async function* discover(files: CommitFiles): AsyncGenerator<Asset> {
  // Helm and Kustomize change the files before they apply them.
  const processed = new Set(
    [...files.paths]
      .filter((path) => posix.basename(path) === 'Chart.yaml' || KUSTOMIZATION.test(path))
      .map((path) => posix.dirname(path)),
  );
  const isProcessed = (folder: string): boolean =>
    processed.has(folder) || (folder !== '.' && isProcessed(posix.dirname(folder)));
  const candidates = [...files.paths].filter(
    (path) =>
      MANIFEST_FILE.test(path) && !/(^|\/)(\.|roles\/)/.test(path) && !isProcessed(posix.dirname(path)),
  );
  const manifests = new Set<string>();
  for await (const { path, text } of files.read(candidates)) if (isManifest(text, path)) manifests.add(path);

  const folders = new Map<string, string[]>();
  for (const path of candidates) {
    const paths = folders.get(posix.dirname(path)) ?? [];
    paths.push(path);
    folders.set(posix.dirname(path), paths);
  }
  for (const [folder, paths] of folders) {
    const found = paths.filter((path) => manifests.has(path));
    yield* (found.length === paths.length && folder !== '.' ? [folder] : found).map(describe);
  }
}

function isManifest(text: string, path: string): boolean {
  if (!text.includes('apiVersion')) return false;
  try {
    return [...parseDocuments(text, path)].flatMap((document) => objectsIn(document, path)).length > 0;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

function describe(path: string): Asset {
  return { path, inputs: [], outputs: [], wiring: clusterWiring() };
}
