import { type ReactNode, useState } from 'react';
import { TextField } from '../ui/field.tsx';
import { Form, FormFailure, SubmitButton } from '../ui/form.tsx';
import { Notice } from '../ui/notice.tsx';
import { useAccess } from './access.ts';
import { api } from './session.ts';

/** The code is never in the address, so that a link from someone else cannot be approved with one click. */
export function TerminalPage(): ReactNode {
  const { email } = useAccess().caller;
  const [isApproved, setIsApproved] = useState(false);
  return (
    <main className="centred">
      <title>Log in a terminal · Grainyard</title>
      <div className="card sign-in stack">
        <h1>Log in a terminal</h1>
        {isApproved ? (
          <p role="status">Done. Close this tab, and go back to your terminal.</p>
        ) : (
          <Form
            className="stack"
            action={({ code = '' }) => api().POST('/api/accounts/terminal/approve', { body: { code } })}
            onDone={() => setIsApproved(true)}
          >
            <Notice tone="warn">
              <p>
                The terminal can then do everything that {email} can. Never enter a code that someone sent
                you.
              </p>
            </Notice>
            <TextField label="Code" name="code" required hint='As "grainyard login" shows it.' />
            <FormFailure />
            <SubmitButton>Log in the terminal</SubmitButton>
          </Form>
        )}
      </div>
    </main>
  );
}
