import { type ComponentProps, type ReactNode, useId } from 'react';

export interface ControlProps {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

interface Props {
  label: string;
  /** Beside the label. */
  note?: ReactNode;
  hint?: ReactNode;
  error?: ReactNode;
}

export function Field({
  label,
  note,
  hint,
  error,
  children,
}: Props & { children: (control: ControlProps) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <div className="row spread">
        <label id={`${id}-label`} htmlFor={id}>
          {label}
        </label>
        <span className="muted small">{note}</span>
      </div>
      {children({ id, 'aria-describedby': `${id}-about`, 'aria-invalid': Boolean(error) })}
      <div id={`${id}-about`} className="small" aria-live="polite">
        {error && <div className="field-error">{error}</div>}
        {hint && <p className="muted">{hint}</p>}
      </div>
    </div>
  );
}

export function TextField({
  label,
  note,
  hint,
  error,
  ...input
}: Props & ComponentProps<'input'>): ReactNode {
  return (
    <Field {...{ label, note, hint, error }}>
      {(control) => (
        <input
          autoComplete={input.type === 'password' ? 'new-password' : 'off'}
          spellCheck={false}
          {...control}
          {...input}
        />
      )}
    </Field>
  );
}
