import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import type { Problem, Schemas } from '../../../client/index.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/field.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { problemsOf } from '../../ui/notice.tsx';
import { changedInputs, type Edits, findEmptied } from '../input-edits.ts';
import { InputFields } from '../input-fields.tsx';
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
  const [problems, setProblems] = useState<Problem[]>([]);
  const fields = parameters.map((input) => ({ input }));

  async function run({ comment = '' }: FormValues): Promise<void> {
    const inputs = changedInputs(fields, edits);
    try {
      const id = await start({
        kind: 'action',
        action: name,
        grains: [grain],
        inputs,
        comment: comment || undefined,
      });
      await navigate(pathTo('history', id));
    } catch (error) {
      setProblems(problemsOf(error as Error));
      throw error;
    }
  }
  return (
    <FormDialog
      title={`Run ${name} on ${grain}?`}
      verb="Run"
      isIncomplete={findEmptied(fields, edits).length > 0}
      action={run}
      onClose={onClose}
    >
      {description && <p>{description}</p>}
      <InputFields
        {...{ fields, edits, problems }}
        onChange={(next) => {
          setEdits(next);
          setProblems([]);
        }}
      />
      <TextField label="Comment" note="Shown in the history" name="comment" />
    </FormDialog>
  );
}
