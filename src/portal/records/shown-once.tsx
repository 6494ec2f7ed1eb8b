import type { ReactNode } from 'react';
import { CopyButton } from '../ui/copy-button.tsx';
import { Notice } from '../ui/notice.tsx';

export function ShownOnce({ noun, text }: { noun: string; text: string }): ReactNode {
  return (
    <Notice tone="info">
      <strong>Copy the {noun} now. It is not shown again.</strong>
      <code>{text}</code>
      <div className="row">
        <CopyButton label={`Copy ${noun}`} text={text} />
      </div>
    </Notice>
  );
}
