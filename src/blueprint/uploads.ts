import type { InputDefinition } from './model.ts';
import type { Renderer } from './renderer.ts';
import type { Values } from './scope.ts';
import type { DirectorySpec } from './shared-spec.ts';

/** Starts the `store` of a workspace directory that holds the files of an input. */
export const UPLOAD_STORE = 'env-storage/';

/** A folder of uploaded files, as it was rendered. This shape is stored data. */
export interface UploadMount {
  /** The variable that gets the path. */
  name: string;
  /** Absent for an optional input that was given no files. */
  id?: string;
  /** Within the folder. */
  path: string;
}

export function isUploadId(text: string): boolean {
  return /^upload-[\da-f]{32}$/.test(text);
}

export function isOfUploads({ source }: DirectorySpec): boolean {
  return source.store?.trimStart().startsWith(UPLOAD_STORE) === true;
}

export function renderMount({ name, source }: DirectorySpec, render: Renderer): UploadMount {
  const id = render
    .text(source.store ?? '')
    .trim()
    .slice(UPLOAD_STORE.length);
  return { name, ...(id !== '' && { id }), path: render.source({ path: source.path }).path };
}

/** The ids that the inputs of type `file` have. */
export function uploadsAmong(declared: InputDefinition[], values: Values): string[] {
  return declared.flatMap(({ name, type }) => {
    const id = type === 'file' ? values[name]?.data : undefined;
    return typeof id === 'string' && id !== '' ? [id] : [];
  });
}
