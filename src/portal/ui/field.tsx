import { type ComponentProps, type ReactNode, useId } from 'react';
import type { Problem } from '../../client/index.ts';
import { useFormState } from './form.tsx';
import { ProblemText } from './notice.tsx';
import { isAt } from './problems.ts';

export interface ControlProps {
  id: string;
  name?: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

interface Props {
  label: string;
  /** The control's name among the form's values. */
  name?: string;
  /** The path of the server's problems about it, where that is not its name. */
  path?: string;
  /** Beside the label. */
  note?: ReactNode;
  hint?: ReactNode;
  /** One that does not come from submitting the form. */
  problem?: Problem;
}

export function Field({
  label,
  name,
  path = name,
  note,
  hint,
  problem: given,
  children,
}: Props & { children: (control: ControlProps) => ReactNode }): ReactNode {
  const id = useId();
  const problem = useFormState().problems.find((each) => path !== undefined && isAt(each, path)) ?? given;
  return (
    <div className="field" data-field={path}>
      <div className="row spread">
        <label id={`${id}-label`} htmlFor={id}>
          {label}
        </label>
        <span className="muted small">{note}</span>
      </div>
      {children({ id, name, 'aria-describedby': `${id}-about`, 'aria-invalid': problem !== undefined })}
      <div id={`${id}-about`} className="small" aria-live="polite">
        {problem && (
          <div className="field-error">
            <ProblemText problem={problem} label={label} />
          </div>
        )}
        {hint && <p className="muted">{hint}</p>}
      </div>
    </div>
  );
}

export function TextField({
  label,
  name,
  path,
  note,
  hint,
  problem,
  ...input
}: Props & ComponentProps<'input'>): ReactNode {
  return (
    <Field {...{ label, name, path, note, hint, problem }}>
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
