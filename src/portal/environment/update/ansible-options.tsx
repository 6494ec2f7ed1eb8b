import type { ReactNode } from 'react';
import { useAccess } from '../../session/access.ts';
import { Field, TextField } from '../../ui/field.tsx';
import type { Draft } from './request.ts';

export function AnsibleOptions({
  draft,
  onChange,
}: {
  draft: Draft;
  onChange: (changes: Partial<Draft>) => void;
}): ReactNode {
  const { isDeveloper } = useAccess();
  const { limit, tags, skipTags, verbosity } = draft;
  const isUsed = Boolean(limit || tags || skipTags || verbosity);
  const field = (name: 'limit' | 'tags' | 'skipTags', label: string, placeholder: string): ReactNode => (
    <TextField
      {...{ label, placeholder }}
      value={draft[name]}
      onChange={({ target }) => onChange({ [name]: target.value })}
    />
  );
  return (
    <details>
      <summary>Ansible options {isUsed && <span className="tag">in use</span>}</summary>
      <div className="pair">
        {field('limit', 'Limit', 'All hosts')}
        {isDeveloper && (
          <>
            <Field label="Verbosity">
              {(control) => (
                <select
                  {...control}
                  value={verbosity}
                  onChange={({ target }) => onChange({ verbosity: Number(target.value) })}
                >
                  {['Normal', '-v', '-vv', '-vvv', '-vvvv'].map((name, level) => (
                    <option key={name} value={level}>
                      {name}
                    </option>
                  ))}
                </select>
              )}
            </Field>
            {field('tags', 'Tags', 'All tasks')}
            {field('skipTags', 'Skip tags', 'None')}
          </>
        )}
      </div>
    </details>
  );
}
