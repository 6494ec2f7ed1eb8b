import { type ReactNode, useState } from 'react';
import type { InputControlProps } from './input-control.tsx';

/** An `<input>` would drop line breaks, so it becomes a text area for a value or a paste that has some. */
export function TextControl({ input, value, onChange, control }: InputControlProps): ReactNode {
  const [startsWithLines] = useState(value.includes('\n'));
  const [hasPastedLines, setHasPastedLines] = useState(false);
  if (startsWithLines || hasPastedLines || value.includes('\n'))
    return (
      <textarea
        {...control}
        rows={3}
        autoFocus={hasPastedLines}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    );
  return (
    <input
      {...control}
      autoComplete="off"
      placeholder={input.default_value ?? undefined}
      inputMode={input.type === 'number' ? 'decimal' : 'text'}
      value={value}
      onChange={({ target }) => onChange(target.value)}
      onPaste={(event) => {
        const text = event.clipboardData.getData('text');
        if (!text.trim().includes('\n')) return;
        event.preventDefault();
        const { selectionStart, selectionEnd } = event.currentTarget;
        onChange(value.slice(0, selectionStart ?? 0) + text + value.slice(selectionEnd ?? 0));
        setHasPastedLines(true);
      }}
    />
  );
}
