import type { SubmitEvent } from 'react';

/** By each control's name. A ticked checkbox is `on`. */
export type FormValues = Partial<Record<string, string>>;

/** Unlike a form's `action`, this keeps what was typed when the server refuses it. */
export function submitTo(
  receive: (values: FormValues) => void,
): (event: SubmitEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    receive(Object.fromEntries(new FormData(event.currentTarget)) as FormValues);
  };
}
