import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';

type Label = Schemas['CatalogLabel'];

export const COLORS: Record<string, { words: string; css: string }> = {
  grey: { words: 'Grey', css: '#9aa0a6' },
  darkGray: { words: 'Dark grey', css: '#50555c' },
  blueGray: { words: 'Blue grey', css: '#607d8b' },
  blue: { words: 'Blue', css: '#2f7de1' },
  teal: { words: 'Teal', css: '#12a5a0' },
  frogGreen: { words: 'Green', css: '#58b030' },
  aws: { words: 'Amber', css: '#f5a623' },
  orange: { words: 'Orange', css: '#ee6c23' },
  pink: { words: 'Pink', css: '#e85aa0' },
  bordeaux: { words: 'Bordeaux', css: '#962044' },
};

export function LabelChip({ label }: { label: Label }): ReactNode {
  return (
    <span className="tag">
      <span aria-hidden style={{ color: COLORS[label.color]?.css }}>
        ●
      </span>{' '}
      {label.name}
    </span>
  );
}

interface Props {
  blueprints: Schemas['Blueprint'][];
  chosen: string;
  onChange: (name: string) => void;
}

/** A button for each quick filter that one of the blueprints has. */
export function QuickFilters({ blueprints, chosen, onChange }: Props): ReactNode {
  const labels = blueprints.flatMap((blueprint) => blueprint.labels.filter((label) => label.quick_filter));
  const names = [...new Set([chosen, ...labels.map(({ name }) => name)])].filter(Boolean).sort();
  if (names.length === 0) return null;
  return (
    <div className="segments" role="group" aria-label="Filter by label">
      {['', ...names].map((name) => (
        <button key={name} type="button" aria-pressed={name === chosen} onClick={() => onChange(name)}>
          {name || 'All'}
        </button>
      ))}
    </div>
  );
}
