import type { ReactNode } from 'react';
import { useAccess } from '../session/access.ts';
import { useAgents, useCredentials } from '../settings/queries.ts';
import type { InputControlProps } from './input-control.tsx';

export function AgentControl({ input, value = '', onChange, control }: InputControlProps): ReactNode {
  const agents = useAgents(useAccess().space).data ?? [];
  const states = new Map(agents.map(({ name, status }) => [name, status]));
  const fallback = input.default_value ?? 'default';
  return (
    <select {...control} value={value} onChange={({ target }) => onChange(target.value)}>
      {[...new Set([fallback, ...states.keys(), value])].map((name) => (
        <option key={name} value={name}>
          {[name, states.get(name)].filter(Boolean).join(' · ')}
        </option>
      ))}
    </select>
  );
}

/** Free text, since members may use credentials that they may not list. */
export function CredentialControl({ value = '', onChange, control }: InputControlProps): ReactNode {
  const { space, isDeveloper } = useAccess();
  const credentials = useCredentials(space, isDeveloper).data ?? [];
  const list = `${control.id}-names`;
  return (
    <>
      <input
        {...control}
        list={list}
        autoComplete="off"
        placeholder="A credential's name"
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
      <datalist id={list}>
        {credentials.map(({ name, cloud_type }) => (
          <option key={name} value={name}>
            {cloud_type}
          </option>
        ))}
      </datalist>
    </>
  );
}
