import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import { unwrap, uploadFiles } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Failure } from '../ui/notice.tsx';
import type { Input } from './edits.ts';
import type { InputControlProps } from './input-control.tsx';

/** Uploads the files as soon as they are picked. The input's value is the upload's id. */
export function FileControl({ input, value = '', onChange, control }: InputControlProps): ReactNode {
  const { space } = useAccess();
  const picker = useRef<HTMLInputElement>(null);
  // Other fields may be edited during the upload, and an earlier `onChange` would undo that.
  const latest = useRef(onChange);
  const upload = useMutation({ mutationFn: (files: File[]) => uploadFiles(api(), space, files) });
  useEffect(() => {
    latest.current = onChange;
    picker.current?.setCustomValidity(upload.isPending ? 'Wait until the files are uploaded.' : '');
  });
  const { data } = useQuery({
    queryKey: ['upload', space, value],
    queryFn: () =>
      unwrap(api().GET('/api/spaces/{space}/uploads/{name}', { params: { path: { space, name: value } } })),
    enabled: value !== '',
    staleTime: 'static',
  });
  const { max_files: maxFiles, allowed_formats: formats = [] } = input.file_limits ?? {};
  return (
    <div className="stack tight">
      <input
        {...control}
        ref={picker}
        type="file"
        multiple={maxFiles !== 1}
        accept={formats.map((format) => `.${format}`).join(',') || undefined}
        onChange={({ target }) => {
          const files = [...(target.files ?? [])];
          // Picking a file again after editing it must count as a change.
          target.value = '';
          if (files.length > 0) upload.mutate(files, { onSuccess: ({ id }) => latest.current(id) });
        }}
      />
      <p className="small" role="status">
        {upload.isPending ? 'Uploading…' : data?.files.map(({ name }) => name).join(', ')}{' '}
        {value !== '' && input.has_default_value && (
          <button
            type="button"
            className="link"
            aria-label={`Remove the files of ${input.name}`}
            onClick={() => onChange('')}
          >
            Remove
          </button>
        )}
      </p>
      <p className="muted small">{describeLimits(input)}</p>
      <Failure error={upload.error} />
    </div>
  );
}

function describeLimits({ file_limits: limits }: Input): string {
  return [
    limits?.max_files !== undefined &&
      (limits.max_files === 1 ? 'One file' : `Up to ${limits.max_files} files`),
    limits?.max_size_mb !== undefined && `At most ${limits.max_size_mb} MB each`,
    limits?.allowed_formats.map((format) => `.${format}`).join(', '),
  ]
    .filter(Boolean)
    .join(' · ');
}
