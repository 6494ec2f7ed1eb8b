import type { SubmitEvent } from 'react';

/** By each control's name. An empty control is `''`, a ticked checkbox is `on`, and one that is not ticked is `''`. */
export type FormValues = Partial<Record<string, string>>;

export function readValues(form: HTMLFormElement): FormValues {
  const boxes = form.querySelectorAll<HTMLInputElement>('input[type="checkbox"][name]:enabled');
  return {
    ...Object.fromEntries([...boxes].map(({ name }) => [name, ''])),
    ...(Object.fromEntries(new FormData(form)) as FormValues),
  };
}

/** Unlike a form's `action`, this keeps what was typed when the server refuses it. */
export function submitTo(
  receive: (values: FormValues) => void,
): (event: SubmitEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    receive(readValues(event.currentTarget));
  };
}
