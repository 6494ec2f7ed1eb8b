import type { ReactNode } from 'react';

interface Props {
  title: string;
  badge?: ReactNode;
  tools?: ReactNode;
  children: ReactNode;
}

export function Card({ title, badge, tools, children }: Props): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <div className="card-head">
        <div className="row">
          <h2>{title}</h2>
          {badge}
        </div>
        <div className="row">{tools}</div>
      </div>
      {children}
    </section>
  );
}
