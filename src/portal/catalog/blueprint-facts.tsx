import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Card } from '../ui/card.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { BlueprintIcon, Instructions, useBlueprintPresentation } from './presentation.tsx';

/** Takes the place of the launch form for a Space Viewer. */
export function BlueprintFacts({ blueprint }: { blueprint: Schemas['Blueprint'] }): ReactNode {
  const presentation = useBlueprintPresentation(blueprint).data;
  return (
    <>
      <PageHead
        title={blueprint.display_name}
        icon={<BlueprintIcon url={presentation?.icon} />}
        about={blueprint.description}
      />
      <div className="stack">
        <Facts title="Inputs" items={blueprint.inputs.map(({ name, description }) => [name, description])} />
        <Facts title="Grains" items={blueprint.grains.map(({ name, kind }) => [name, kind])} />
        {presentation && <Instructions presentation={presentation} />}
      </div>
    </>
  );
}

function Facts({ title, items }: { title: string; items: [name: string, detail: ReactNode][] }): ReactNode {
  if (items.length === 0) return null;
  return (
    <Card title={title}>
      <ul className="divided">
        {items.map(([name, detail]) => (
          <li key={name}>
            <p>{name}</p>
            <p className="detail">{detail}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
