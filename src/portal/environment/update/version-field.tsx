import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Environment } from '../../../client/index.ts';
import { useAccess } from '../../session/access.ts';
import { Commit } from '../../ui/commit.tsx';
import { TextField } from '../../ui/field.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Segments } from '../../ui/segments.tsx';
import { type Draft, VERSIONS } from './request.ts';
import { hasNewerCommit, listSources, type TrackedSource } from './latest-commits.ts';

interface Props {
  environment: Environment;
  sync: UseQueryResult;
  draft: Draft;
  onChange: (changes: Partial<Draft>) => void;
}

const REFS = new Map([
  ['branch', 'Branch'],
  ['tag', 'Tag'],
  ['commit', 'Commit'],
]);

export function VersionField({ environment, sync, draft, onChange }: Props): ReactNode {
  const { isDeveloper } = useAccess();
  const hasRepository = environment.details.definition.metadata.repository_name !== null;
  const label = REFS.get(draft.version);
  return (
    <section className="stack tight">
      <div className="row spread">
        <h3>Version</h3>
        {isDeveloper && (
          <Segments
            label="Version"
            options={VERSIONS.filter((version) => hasRepository || !REFS.has(version))}
            value={draft.version}
            onChange={(version) => onChange({ version })}
          />
        )}
      </div>
      <ul className="small">
        {listSources(environment).map((source, index) => (
          <Source key={index} source={source} isLooking={sync.isLoading} />
        ))}
      </ul>
      {isDeveloper && draft.version === 'deployed' && hasNewerCommit(environment) && (
        <Notice tone="warn">
          This update keeps the deployed commit. To take the newer one, choose Latest.
        </Notice>
      )}
      {sync.error && (
        <p className="field-error small">Could not look for newer commits. {sync.error.message}</p>
      )}
      {!isDeveloper && (
        <p className="muted small">Only the space's developers can move it to another commit.</p>
      )}
      {label && (
        <TextField
          label={label}
          required
          value={draft.ref}
          onChange={({ target }) => onChange({ ref: target.value })}
        />
      )}
    </section>
  );
}

function Source({ source, isLooking }: { source: TrackedSource; isLooking: boolean }): ReactNode {
  const { store, branch, commit, latest_commit: latest } = source;
  return (
    <li>
      <strong>{[store, branch].filter(Boolean).join(' on ')}</strong>: <Commit id={commit} /> is deployed.{' '}
      {isLooking ? (
        <span className="muted">Looking for newer commits…</span>
      ) : latest === null ? null : latest === commit ? (
        'It is the latest as of the last sync.'
      ) : (
        <>
          The latest is <Commit id={latest} />.
        </>
      )}
    </li>
  );
}
