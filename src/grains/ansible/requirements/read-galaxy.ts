import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { sizeOf } from '../../sdk/files.ts';
import type { Playbook } from '../playbook.ts';
import { invalidFile, localPathHint, readRequirementsFile, type Requirements } from './files.ts';

const text = z.string().nullish();
const fields = {
  include: text,
  name: text,
  role: text,
  src: text,
  source: text,
  scm: text,
  type: text,
  version: text,
};
const entryList = z.array(z.union([z.string(), z.looseObject(fields)]));
const fileSchema = z.union([
  entryList.transform((roles) => ({ roles, collections: [] })),
  z.strictObject({ roles: entryList.nullish(), collections: entryList.nullish() }),
  z.null(),
]);

type Fields = Exclude<z.infer<typeof entryList>[number], string>;

interface Requirement {
  list: 'roles' | 'collections';
  fields: Fields;
  pinned: boolean;
  local?: string;
}

interface RequirementsFile {
  file: string;
  playbook: Playbook;
}

const commit = /^[0-9a-f]{40}([0-9a-f]{24})?$/i;
const exactVersion = /^(==?|v)?\d+(\.\d+)+([-+][\w.+-]+)?$/;

/** Reads a requirements.yml in either format. Undefined when it leaves nothing to install. */
export async function readGalaxyRequirements(
  file: string,
  playbook: Playbook,
): Promise<Requirements | undefined> {
  const written: string[] = [];
  const entries = await readEntries({ file, playbook }, [], written);
  if (entries.length === 0) return undefined;
  const listed = (list: Requirement['list']): Fields[] =>
    entries.filter((entry) => entry.list === list).map((entry) => entry.fields);
  return {
    text: JSON.stringify({ roles: listed('roles'), collections: listed('collections') }),
    written,
    locals: entries.flatMap(({ local }) => local ?? []),
    pinned: entries.every(({ pinned }) => pinned),
  };
}

async function readEntries(
  place: RequirementsFile,
  trail: string[],
  written: string[],
): Promise<Requirement[]> {
  const { file, playbook } = place;
  const content = await readRequirementsFile(file, trail, playbook);
  written.push(content);
  const lists = parseLists(content, place);

  const entries: Requirement[] = [];
  for (const role of lists?.roles ?? []) {
    if (typeof role === 'string' || !role.include) {
      entries.push(await describeRole(role, place));
    } else {
      const included = findLocal(role.include, place) ?? resolve(dirname(file), role.include);
      entries.push(...(await readEntries({ file: included, playbook }, [...trail, file], written)));
    }
  }
  const collections = (lists?.collections ?? []).map((item) =>
    typeof item === 'string' ? { name: item } : item,
  );
  // Ours is built in, and takes the place of Quali's.
  const needed = collections.filter(({ name }) => !/^torque\.collections(:|$)/.test(name ?? ''));
  return [...entries, ...needed.map((collection) => describeCollection(collection, place))];
}

function parseLists(content: string, { file, playbook }: RequirementsFile): z.infer<typeof fileSchema> {
  const hint = 'Write a list of roles, or a map with the lists "roles" and "collections".';
  let parsed: unknown;
  try {
    parsed = parse(content, {
      merge: true,
      uniqueKeys: false,
      logLevel: 'error',
      // With no numbers, "version: 1.10" keeps its zero.
      customTags: (tags) => tags.filter((tag) => typeof tag === 'string' || !/:(int|float)$/.test(tag.tag)),
    });
  } catch (error) {
    // The parser's message goes on to quote the line, which may hold a token.
    const fault = (error as Error).message.replace(/:?\n.*/s, '');
    throw invalidFile(file, playbook, `is not valid YAML: ${fault}`, hint);
  }
  const { success, data } = fileSchema.safeParse(parsed);
  if (!success) throw invalidFile(file, playbook, 'is in neither format of a requirements file', hint);
  return data;
}

async function describeRole(role: string | Fields, place: RequirementsFile): Promise<Requirement> {
  const [src, version, name] = typeof role === 'string' ? role.split(',') : [];
  const fields: Fields = typeof role === 'string' ? { src, version, name } : role;
  const origin = fields.src ?? fields.name ?? fields.role ?? '';
  if (fields.scm || /[:+]/.test(origin)) {
    return { list: 'roles', fields, pinned: commit.test(fields.version ?? '') };
  }
  if (!/\/|\.(tar|tgz|tar\.\w+)$/.test(origin)) {
    return { list: 'roles', fields, pinned: exactVersion.test(fields.version ?? '') };
  }
  const local = requireLocal(origin, place);
  if ((await sizeOf(local)) === undefined) {
    const hint = 'Move the role to "roles/" and take it off the list, or name a .tar.gz of it.';
    throw invalidFile(place.file, place.playbook, `names the folder "${origin}" as a role`, hint);
  }
  // Given no name, ansible-galaxy would take the whole path for it.
  const named = (fields.src && fields.name) ?? basename(origin).replace(/\.(tar|tgz|tar\.\w+)$/, '');
  return { list: 'roles', fields: { src: local, name: named }, pinned: true, local };
}

function describeCollection(fields: Fields, place: RequirementsFile): Requirement {
  const list = 'collections';
  const key = fields.source && fields.type && fields.type !== 'galaxy' ? 'source' : 'name';
  const origin = fields[key] ?? '';
  const version = fields.version ?? origin.split(',')[1] ?? '';
  if (fields.type === 'git' || origin.includes(':')) return { list, fields, pinned: commit.test(version) };
  if ((fields.type ?? 'galaxy') === 'galaxy' && !/\/|\.tar\.gz$/.test(origin)) {
    return { list, fields, pinned: exactVersion.test(version) };
  }
  const local = requireLocal(origin, place);
  return { list, fields: { ...fields, [key]: local }, pinned: true, local };
}

function requireLocal(path: string, place: RequirementsFile): string {
  const found = findLocal(path, place);
  if (found) return found;
  throw invalidFile(place.file, place.playbook, `names "${path}", which does not exist`, localPathHint);
}

/** ansible-galaxy reads a path from its working directory, so files that were written for it count on the other two. */
function findLocal(path: string, { file, playbook }: RequirementsFile): string | undefined {
  const bases = [dirname(file), playbook.folder, playbook.root];
  return bases.map((base) => resolve(base, path)).find((candidate) => existsSync(candidate));
}
