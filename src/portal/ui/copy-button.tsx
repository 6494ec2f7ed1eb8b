import { Check, Copy } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';

export function CopyButton({
  text,
  label,
  iconOnly,
}: {
  text: string;
  label: string;
  iconOnly?: boolean;
}): ReactNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <button
      type="button"
      className={`button ${iconOnly ? 'borderless icon' : ''}`}
      title={label}
      onClick={() => void copy(text).then(setCopied)}
    >
      {copied ? <Check /> : <Copy />}
      <span className={iconOnly ? 'unseen' : ''} aria-live="polite">
        {copied ? 'Copied' : label}
      </span>
    </button>
  );
}

async function copy(text: string): Promise<boolean> {
  if (isSecureContext)
    return navigator.clipboard.writeText(text).then(
      () => true,
      () => false,
    );
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill, { once: true });
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Over plain HTTP there is no other way.
  return document.execCommand('copy');
}
