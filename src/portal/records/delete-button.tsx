import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId, useState } from 'react';
import { Link } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { pathTo } from '../shell/paths.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';

type Group = Schemas['Dependents']['dependents'][number];

const NOUNS: Record<Group['type'], string> = {
  environment: 'Environments',
  ended_environment: 'Ended environments',
  blueprint: 'Blueprints',
  publication: 'Published blueprints',
  policy: 'Policies',
  rego_policy: 'Rego policies',
  repository: 'Repositories',
  space: 'Spaces',
  parameter: 'Parameters',
  credential: 'Credentials',
  webhook: 'Webhooks',
  delivery: 'Pending deliveries',
  user: 'Users',
  group: 'Groups',
  token: 'Tokens',
  approval: 'Environments that wait for an approval',
};

const EFFECTS = [
  { effect: 'blocks', tone: 'bad', title: 'These must end first' },
  { effect: 'needs_force', tone: 'bad', title: 'These still need it to be torn down' },
  { effect: 'removed', tone: 'warn', title: 'These are deleted with it' },
  { effect: 'affected', tone: 'warn', title: 'These stay, and lose it' },
] as const;

interface Props {
  name: string;
  verb?: string;
  dependents: () => Promise<{ data?: Schemas['Dependents'] }>;
  remove: (force: boolean) => Promise<unknown>;
  children?: ReactNode;
}

/** Says what depends on a record before it can be deleted. */
export function DeleteButton({ verb = 'Delete', ...dialog }: Props): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button className="button borderless" aria-haspopup="dialog" onClick={() => setIsOpen(true)}>
        {verb}
      </button>
      {isOpen && <DeleteDialog {...dialog} verb={verb} onClose={() => setIsOpen(false)} />}
    </>
  );
}

function DeleteDialog({
  name,
  verb,
  dependents,
  remove,
  children,
  onClose,
}: Props & { verb: string; onClose: () => void }): ReactNode {
  const id = useId();
  const query = useQuery({
    queryKey: ['dependents', id],
    queryFn: async () => (await unwrap(dependents())).dependents,
    // Read once for each dialog: after the deletion there is nothing to ask about.
    staleTime: 'static',
    gcTime: 0,
  });
  const has = (wanted: Group['effect']): boolean =>
    query.data?.some(({ effect }) => effect === wanted) ?? false;
  return (
    <FormDialog
      title={`${verb} ${name}?`}
      verb={verb}
      destroys
      isIncomplete={!query.data || has('blocks')}
      action={({ force }) => remove(force === 'on')}
      onClose={onClose}
    >
      {children}
      <Loaded query={query}>
        {(groups) =>
          groups.length === 0 ? (
            <p className="muted">Nothing depends on it.</p>
          ) : (
            EFFECTS.filter(({ effect }) => has(effect)).map(({ effect, tone, title }) => (
              <Notice key={effect} tone={tone}>
                <strong>{title}</strong>
                {groups
                  .filter((group) => group.effect === effect)
                  .map((group) => (
                    <Names key={group.type} group={group} />
                  ))}
              </Notice>
            ))
          )
        }
      </Loaded>
      {has('needs_force') && !has('blocks') && (
        <label className="check">
          <input type="checkbox" name="force" required /> {verb} it anyway. What they deployed may be left
          behind.
        </label>
      )}
    </FormDialog>
  );
}

function Names({ group: { type, items, total } }: { group: Group }): ReactNode {
  return (
    <p>
      {NOUNS[type]}:{' '}
      {items.map(({ name, space_name: space, environment_id: id }, index) => (
        <span key={index}>
          {index > 0 && ', '}
          {space && id ? (
            <Link className="link" to={pathTo(space, 'environments', id)}>
              {name}
            </Link>
          ) : (
            name
          )}
          {space && type !== 'space' && ` (in ${space})`}
        </span>
      ))}
      {total > items.length && ` and ${total - items.length} more`}
    </p>
  );
}
