import type { ReactNode } from 'react';

interface Props {
  title: string;
  icon?: ReactNode;
  badge?: ReactNode;
  about?: ReactNode;
  children?: ReactNode;
}

export function PageHead({ title, icon, badge, about, children }: Props): ReactNode {
  return (
    <div className="page-head">
      <title>{`${title} · Grainyard`}</title>
      <div>
        <div className="row">
          {icon}
          <h1>{title}</h1>
          {badge}
        </div>
        <div className="muted about">{about}</div>
      </div>
      <div className="row">{children}</div>
    </div>
  );
}
