import type { ReactNode } from 'react';
import { api } from '../session/session.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/field.tsx';
import { PasswordField } from './fields.tsx';

export function ChangePassword({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <FormDialog
      title="Change your password"
      verb="Change"
      onClose={onClose}
      action={({ current_password = '', password = '' }) =>
        api().PUT('/api/accounts/me/password', { body: { current_password, password } })
      }
      showResult={() => <p>Your password is changed, and your other logins have ended.</p>}
    >
      <TextField
        label="Current password"
        name="current_password"
        type="password"
        autoComplete="current-password"
        required
      />
      <PasswordField label="New password" required />
    </FormDialog>
  );
}
