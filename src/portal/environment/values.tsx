import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { CopyButton } from '../ui/copy-button.tsx';

/** What the server gives in place of a sensitive value. */
export const MASK = '******';

export function Values({ values }: { values: Schemas['Value'][] }): ReactNode {
  return (
    <dl className="values">
      {values.map(({ name, value, sensitive }, index) => {
        const address = findWebAddress(value);
        return (
          <div key={index}>
            <dt>{name}</dt>
            <dd>
              {address ? (
                <a href={address} target="_blank" rel="noreferrer">
                  {value}
                  <ExternalLink />
                </a>
              ) : (
                <span>{value || <i className="muted">empty</i>}</span>
              )}
              {!sensitive && value && <CopyButton iconOnly label={`Copy ${name}`} text={value} />}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

/** The address to link to, only when the whole text is an http or https URL. */
export function findWebAddress(text: string): string | undefined {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? new URL(text).href : undefined;
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
