import { Eye, EyeOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { InputControlProps } from './input-control.tsx';

/** In view it is a text area, which keeps the lines of a key. Pasting several lines brings it into view. */
export function SecretControl({ input, value, onChange, control, isKept }: InputControlProps): ReactNode {
  const [shown, setShown] = useState(false);
  const shared = {
    ...control,
    value,
    placeholder: isKept ? 'Unchanged' : input.has_default_value ? 'The default, which is hidden' : undefined,
  };
  return (
    <div className="with-button">
      {shown ? (
        <textarea
          {...shared}
          className="mono"
          rows={1}
          spellCheck={false}
          onChange={({ target }) => onChange(target.value)}
        />
      ) : (
        <input
          {...shared}
          type="password"
          autoComplete="new-password"
          onChange={({ target }) => onChange(target.value)}
          onPaste={(event) => {
            const text = event.clipboardData.getData('text');
            if (!text.trim().includes('\n')) return;
            event.preventDefault();
            onChange(text);
            setShown(true);
          }}
        />
      )}
      <button
        type="button"
        className="button icon"
        aria-label={`${shown ? 'Hide' : 'Show'} ${input.name}`}
        onClick={() => setShown(!shown)}
      >
        {shown ? <EyeOff /> : <Eye />}
      </button>
    </div>
  );
}
