import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../problem.ts';
import { fetchRevision } from './fetch.ts';
import { askGit, GitFailure, runGit } from './git.ts';
import { fetchLargeFiles } from './large-files.ts';
import type { Mirror } from './mirror.ts';
import type { Remote } from './remotes.ts';
import { inheritLogin, resolveSubmoduleUrl } from './submodule-url.ts';
import { type Subtree } from './trees.ts';

const MAX_SUBMODULES = 200;

type FindRemote = (url: string, token?: string) => Promise<Remote>;

interface Submodule {
  /** From the root of the outermost repository. */
  path: string;
  commit: string;
  /** As in .gitmodules. It may hold a token. */
  url: string;
  parent: Remote;
}

/** A commit's files and those of its submodules, at any depth, which are fetched into the same mirror. */
export async function subtreesOf(mirror: Mirror, commit: string, findRemote: FindRemote): Promise<Subtree[]> {
  const subtrees = [{ prefix: '', tree: await treeWithLargeFiles(mirror, commit) }];
  const submodules = await listSubmodules(mirror, commit, '');
  // The list grows as nested ones are found.
  for (const submodule of submodules) {
    if (submodules.length > MAX_SUBMODULES) throw tooMany(mirror);
    const prefix = `${submodule.path}/`;
    const inner = await fetchSubmodule(mirror, submodule, findRemote);
    subtrees.push({ prefix, tree: await treeWithLargeFiles(inner, submodule.commit) });
    submodules.push(...(await listSubmodules(inner, submodule.commit, prefix)));
  }
  return subtrees;
}

/** With the content of its Git LFS files. */
async function treeWithLargeFiles(mirror: Mirror, commit: string): Promise<string> {
  const { gitDir } = mirror;
  const large = await fetchLargeFiles(mirror, commit);
  if (large.length === 0) return askGit(['rev-parse', '--verify', `${commit}^{tree}`], { gitDir });
  await rm(join(gitDir, 'index'), { force: true });
  await runGit(['read-tree', commit], { gitDir });
  const input = large.map(({ mode, blobId, path }) => `${mode} ${blobId}\t${path}\0`).join('');
  await runGit(['update-index', '-z', '--index-info'], { gitDir, input });
  return askGit(['write-tree'], { gitDir });
}

async function fetchSubmodule(mirror: Mirror, submodule: Submodule, findRemote: FindRemote): Promise<Mirror> {
  const { path, parent, commit } = submodule;
  const address = resolveSubmoduleUrl(parent.url, submodule.url);
  if (!address) {
    throw new Refusal('invalid', {
      code: 'invalid_submodule',
      message: `In repository "${mirror.store}", the URL of the submodule "${path}" cannot be fetched from.`,
      hint: 'In .gitmodules, give it an https://, ssh:// or relative URL. Only a repository on the server may name a local path.',
    });
  }
  const { url, token } = address;
  // What stands alone before the "@" may be a token, or a user name as Azure DevOps and Bitbucket write one.
  const inherited = token?.includes(':') ? undefined : inheritLogin(parent, await findRemote(url));
  const remote =
    inherited && (inherited.login || token === undefined) ? inherited : await findRemote(url, token);
  const inner = { gitDir: mirror.gitDir, remote, store: `${mirror.store}/${path}` };
  await fetchRevision(inner, { type: 'commit', name: commit }).catch((error: unknown) => {
    if (!(error instanceof GitFailure)) throw error;
    throw new GitFailure(error.kind, `its submodule "${path}" at ${remote.url}: ${error.message}`);
  });
  return inner;
}

/** One that .gitmodules lacks, or marks `update = none`, stays an empty folder. */
async function listSubmodules(
  { gitDir, remote }: Mirror,
  commit: string,
  prefix: string,
): Promise<Submodule[]> {
  const listing = (await runGit(['ls-tree', '-r', '-z', commit], { gitDir })).toString();
  const links = [...listing.matchAll(/(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g)];
  const blob = /(?:^|\0)100\d+ blob (\w+)\t\.gitmodules\0/.exec(listing)?.[1];
  if (links.length === 0 || blob === undefined) return [];
  const urls = urlsByPath(
    await askGit(['config', '--no-includes', '-z', '--list', `--blob=${blob}`], { gitDir }),
  );
  return links.flatMap(([, id = '', path = '']) => {
    const url = urls.get(path);
    return url === undefined ? [] : [{ path: prefix + path, commit: id, url, parent: remote }];
  });
}

function urlsByPath(listing: string): Map<string, string | undefined> {
  const entries = listing.matchAll(/(?<=^|\0)submodule\.([^\n\0]+)\n([^\0]*)/g);
  const settings = new Map(Array.from(entries, ([, key = '', value = '']) => [key, value]));
  const urls = new Map<string, string | undefined>();
  for (const [key, path] of settings) {
    const name = /^(.+)\.path$/.exec(key)?.[1];
    if (name === undefined || settings.get(`${name}.update`) === 'none') continue;
    urls.set(path.replace(/^\.\/|\/$/g, ''), settings.get(`${name}.url`));
  }
  return urls;
}

function tooMany({ store }: Mirror): Refusal {
  return new Refusal('invalid', {
    code: 'too_many_submodules',
    message: `Repository "${store}" has more than ${String(MAX_SUBMODULES)} submodules, nested ones included.`,
    hint: 'In .gitmodules, set "update = none" on those that no grain needs.',
  });
}
