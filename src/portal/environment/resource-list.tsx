import { Server } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Empty } from '../ui/empty.tsx';
import { Pager } from '../ui/pager.tsx';
import type { Resource } from './queries.ts';
import { Values } from './values.tsx';

const PAGE = 50;

export function ResourceList({ resources }: { resources: Resource[] }): ReactNode {
  const [page, setPage] = useState(0);
  if (resources.length === 0)
    return (
      <Empty icon={Server} title="It has no resources">
        <p>A deploy lists the hosts that Ansible reached, and the resources that Terraform made.</p>
      </Empty>
    );
  return (
    <>
      <ul className="divided" aria-label="Resources">
        {resources.slice(page * PAGE, (page + 1) * PAGE).map((resource) => {
          const { grain_path: grain, resource_name: name, resource_type: type, attributes } = resource;
          const heading = (
            <>
              <strong>{name}</strong> <span className="tag">{type}</span>
            </>
          );
          return (
            <li key={`${grain} ${name}`}>
              {attributes.length === 0 ? (
                heading
              ) : (
                <details>
                  <summary>{heading}</summary>
                  <Values values={attributes.map((attribute) => ({ ...attribute, sensitive: false }))} />
                </details>
              )}
            </li>
          );
        })}
      </ul>
      <Pager page={page} hasMore={resources.length > (page + 1) * PAGE} onChange={setPage} />
    </>
  );
}
