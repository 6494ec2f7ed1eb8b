import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import type { Schemas } from '../../../client/index.ts';
import { type Edits, findLosses, requestInputs } from '../../inputs/edits.ts';
import { InputFields } from '../../inputs/input-fields.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/field.tsx';
import { useStartOperation } from '../operations/use-start-operation.ts';
import { usePathTo } from '../queries.ts';

export function RunActionDialog({
  action: { name, grain, description, parameters },
  onClose,
}: {
  action: Schemas['Action'];
  onClose: () => void;
}): ReactNode {
  const start = useStartOperation();
  const navigate = useNavigate();
  const pathTo = usePathTo();
  const [edits, setEdits] = useState<Edits>(new Map());
  const fields = parameters.map((input) => ({ input }));
  const request = { kind: 'action' as const, action: name, grains: [grain], ...requestInputs(fields, edits) };
  return (
    <FormDialog
      title={`Run ${name} on ${grain}?`}
      verb="Run"
      isIncomplete={findLosses(fields, edits).length > 0}
      action={({ comment }, { headers }) =>
        start({ ...request, comment: comment === '' ? undefined : comment }, headers)
      }
      onDone={(id) => void navigate(pathTo('history', id))}
      onClose={onClose}
    >
      {description && <p>{description}</p>}
      <InputFields {...{ fields, edits }} onChange={setEdits} />
      <TextField label="Comment" note="Shown in the history" name="comment" />
    </FormDialog>
  );
}
