import { createContext, type ReactNode, use, useEffect, useRef, useState } from 'react';
import type { Problem } from '../../client/index.ts';
import { type FormValues, readValues, submitTo } from './form-values.ts';
import { ProblemList } from './notice.tsx';
import { isAt, problemsOf } from './problems.ts';
import { type OnceHeaders, type SubmitOptions, useSubmit } from './use-submit.tsx';

export interface Submission {
  /** Only what the user has changed, which is all that an edit should send. */
  changed: FormValues;
  /** What the form held when it opened. */
  initial: FormValues;
  headers: OnceHeaders;
}

export interface FormProps<Result> extends SubmitOptions<Result> {
  action: (values: FormValues, submission: Submission) => Promise<Result>;
  className?: string;
  children: ReactNode;
}

interface FormState {
  isPending: boolean;
  problems: Problem[];
  /** Those that no field shows. */
  unplaced: Problem[];
  /** Drops a field's problems. Typing in it does so by itself. */
  clear: (name: string) => void;
}

const FormContext = createContext<FormState>({
  isPending: false,
  problems: [],
  unplaced: [],
  clear: () => undefined,
});

export function useFormState(): FormState {
  return use(FormContext);
}

/** A refusal's problems show at the `Field` that their path names, and the others in `FormFailure`. */
export function Form<Result>({ action, className, children, ...options }: FormProps<Result>): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const initial = useRef<FormValues>({});
  const touched = useRef(new Set<string>());
  const [refused, setRefused] = useState({ problems: [] as Problem[], fields: [] as string[] });
  useEffect(() => {
    if (form.current) initial.current = readValues(form.current);
  }, []);
  useEffect(() => {
    if (form.current) focusFirstInvalid(form.current);
  }, [refused.fields]);

  function send(values: FormValues, headers: OnceHeaders): Promise<Result> {
    setRefused({ ...refused, problems: [] });
    // A control that nobody touched also changes, when its default is read again.
    const changed = Object.entries(values).filter(
      ([name, value]) => touched.current.has(name) && value !== initial.current[name],
    );
    return action(values, { changed: Object.fromEntries(changed), initial: initial.current, headers });
  }
  const { submit, isPending } = useSubmit(send, {
    ...options,
    onDone(result) {
      if (form.current) initial.current = readValues(form.current);
      options.onDone?.(result);
    },
    onRefused(error) {
      const fields = [...(form.current?.querySelectorAll<HTMLElement>('[data-field]') ?? [])];
      setRefused({ problems: problemsOf(error), fields: fields.map(({ dataset }) => dataset.field ?? '') });
      options.onRefused?.(error);
    },
  });

  const { problems, fields } = refused;
  const unplaced = problems.filter((problem) => !fields.some((name) => isAt(problem, name)));
  const clear = (name: string): void =>
    setRefused((last) => ({ ...last, problems: last.problems.filter((problem) => !isAt(problem, name)) }));
  return (
    <FormContext value={{ isPending, problems, unplaced, clear }}>
      <form
        ref={form}
        className={className}
        onSubmit={submitTo(submit)}
        onChange={({ target }: { target: Element }) => {
          touched.current.add(target.getAttribute('name') ?? '');
          const name = target.closest<HTMLElement>('[data-field]')?.dataset.field;
          if (name !== undefined && problems.length > 0) clear(name);
        }}
      >
        {children}
      </form>
    </FormContext>
  );
}

export function FormFailure(): ReactNode {
  const { problems, unplaced } = useFormState();
  if (problems.length === 0) return null;
  return (
    <div role="alert" className="stack tight">
      {unplaced.length > 0 && <ProblemList problems={unplaced} />}
      {unplaced.length < problems.length && <p className="field-error">Correct the marked fields.</p>}
    </div>
  );
}

interface ButtonProps {
  destroys?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function SubmitButton({ destroys, disabled, children }: ButtonProps): ReactNode {
  // A button that is `disabled` while it saves would drop the keyboard's focus.
  const { isPending } = useFormState();
  return (
    <button
      className={`button ${destroys ? 'danger' : 'primary'}`}
      disabled={disabled}
      aria-disabled={isPending}
      // The second click of a double click may come after the reply to the first.
      onClick={(event) => event.detail > 1 && event.preventDefault()}
    >
      {children}
    </button>
  );
}

export function focusFirstInvalid(form: HTMLFormElement): void {
  const field = form.querySelector('.field:has(.field-error)');
  for (let part = field?.closest('details'); part; part = part.parentElement?.closest('details'))
    part.open = true;
  (field?.querySelector<HTMLElement>('input, select, textarea') ?? field?.querySelector('button'))?.focus();
}
