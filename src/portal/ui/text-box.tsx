import { Eye, EyeOff } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';

type Props = ComponentProps<'textarea'> & {
  /** In place of submitting the form. */
  onEnter?: () => void;
};

/** Acts as an `<input>` until it holds several lines, which an `<input>` would join. Shift+Enter starts a second line. */
export function TextBox({ onEnter, className = '', ...textarea }: Props): ReactNode {
  return (
    <textarea
      rows={typeof textarea.value === 'string' ? textarea.value.split('\n').length : 1}
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
      {...textarea}
      className={`text-box ${className}`}
      onKeyDown={(event) => {
        const { key, shiftKey, nativeEvent, currentTarget } = event;
        if (key !== 'Enter' || shiftKey || nativeEvent.isComposing || currentTarget.value.includes('\n'))
          return;
        event.preventDefault();
        if (onEnter) onEnter();
        else currentTarget.form?.requestSubmit();
      }}
    />
  );
}

/** Hides its text as a password field does, and keeps the lines of a key. */
export function SecretBox({ label, ...box }: Props & { label: string }): ReactNode {
  const [isShown, setIsShown] = useState(false);
  return (
    <div className="with-button">
      <TextBox {...box} className={isShown ? 'mono' : 'mono masked'} />
      <button
        type="button"
        className="button icon"
        aria-label={`${isShown ? 'Hide' : 'Show'} ${label}`}
        onClick={() => setIsShown(!isShown)}
      >
        {isShown ? <EyeOff /> : <Eye />}
      </button>
    </div>
  );
}
