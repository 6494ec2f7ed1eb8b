import type { CSSProperties, ReactNode } from 'react';

/** A column named `Actions` has its heading only for screen readers. On a phone, each row is a block with its headings. */
export function Table({
  label,
  columns,
  children,
}: {
  label: string;
  columns: string[];
  children: ReactNode;
}): ReactNode {
  const headings = Object.fromEntries(
    columns.map((column, index) => [`--heading-${index + 1}`, JSON.stringify(column)]),
  ) as CSSProperties;
  return (
    <div className="table" role="group" aria-label={label} tabIndex={0}>
      <table style={headings}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                <span className={column === 'Actions' ? 'unseen' : ''}>{column}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
