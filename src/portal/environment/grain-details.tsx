import type { ReactNode } from 'react';
import type { Grain } from '../../client/index.ts';
import { Values } from './values.tsx';

export function GrainDetails({ grain }: { grain: Grain }): ReactNode {
  const facts = [
    ['Kind', grain.kind],
    ['Depends on', grain.depends_on.join(', ')],
    ...grain.sources.map((source) => ['Source', describeSource(source)]),
  ];
  return (
    <Values
      values={[
        ...facts.flatMap(([name = '', value]) => (value ? { name, value, sensitive: false } : [])),
        ...grain.inputs.map((input) => ({ ...input, name: `Input ${input.name}` })),
      ]}
    />
  );
}

function describeSource({
  store,
  path,
  branch,
  commit,
  latest_commit: latest,
}: Grain['sources'][number]): string {
  const moved = latest && latest !== commit && `(newest: ${latest.slice(0, 7)})`;
  return [store && `${store}:`, path, branch && `on ${branch}`, commit && `at ${commit.slice(0, 7)}`, moved]
    .filter(Boolean)
    .join(' ');
}
