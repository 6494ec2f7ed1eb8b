import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import type { Environment, OperationRequest, Problem, Schemas } from '../../../client/index.ts';
import { TextField } from '../../ui/field.tsx';
import { submitTo } from '../../ui/form-values.ts';
import { Notice, Problems } from '../../ui/notice.tsx';
import { type EditableInput, findEmptied, undeclaredInput, withKeptValues } from '../input-edits.ts';
import { InputFields } from '../input-fields.tsx';
import { AnsibleOptions } from './ansible-options.tsx';
import { OtherInput } from './other-input.tsx';
import { buildUpdate, type Draft } from './request.ts';
import { listSources } from './latest-commits.ts';
import { VersionField } from './version-field.tsx';

interface Props {
  environment: Environment;
  sync: UseQueryResult<Schemas['Blueprint']>;
  draft: Draft;
  problems: Problem[];
  isSending: boolean;
  onChange: (changes: Partial<Draft>) => void;
  onSubmit: (request: OperationRequest) => void;
  onClose: () => void;
}

export function UpdateForm(props: Props): ReactNode {
  const { environment, sync, draft, problems, isSending, onChange, onSubmit, onClose } = props;
  const isRollback = draft.revision !== undefined;
  const isForTeardown = environment.details.computed_status === 'Terminating Failed';
  const { fields, isComplete } = listFields(environment, draft, sync.data);
  const atFields = problems.filter(({ path }) => fields.some(({ input }) => path === `inputs.${input.name}`));
  // The check box names the removals. Under protection, the first problem names them all.
  const others = problems.filter(({ code, hint }) =>
    code === 'removal_not_allowed' ? draft.allowsRemoval && hint : code !== 'environment_protected' || hint,
  );
  const isIncomplete = findEmptied(fields, draft.edits).length > 0;
  const form = useRef<HTMLFormElement>(null);
  // Coming back from a preview, the button that had the focus has gone.
  useEffect(() => form.current?.querySelector<HTMLElement>('button, input')?.focus(), []);
  useEffect(() => {
    if (problems.length > 0)
      form.current?.querySelector<HTMLElement>('[aria-invalid="true"], :invalid')?.focus();
  }, [problems]);
  return (
    <form
      ref={form}
      className="stack"
      onSubmit={submitTo(() => onSubmit(buildUpdate(draft, fields, !isForTeardown)))}
    >
      {isForTeardown && (
        <Notice tone="info">
          The teardown failed, so this deploys nothing. The next teardown uses the changes.
        </Notice>
      )}
      {isRollback ? (
        <p>This goes back to the blueprint, the commits and the inputs of revision {draft.revision}.</p>
      ) : (
        <VersionField {...{ environment, sync, draft, onChange }} />
      )}
      {(fields.length > 0 || !isComplete) && (
        <section className="stack">
          <h3>Inputs</h3>
          <InputFields
            {...{ fields, problems }}
            edits={draft.edits}
            onChange={(edits) => onChange({ edits })}
          />
          {!isComplete && (
            <OtherInput
              onAdd={(name) => onChange({ otherInputs: [...new Set([...draft.otherInputs, name])] })}
            />
          )}
        </section>
      )}
      <TextField
        label="Comment"
        note="Shown in the history"
        value={draft.comment}
        onChange={({ target }) => onChange({ comment: target.value })}
      />
      {!isForTeardown && <AnsibleOptions draft={draft} onChange={onChange} />}
      <div className="dialog-foot stack tight">
        <div className="stack tight" role="alert">
          <Problems tone="bad" problems={others.filter((problem) => !atFields.includes(problem))} />
          {(atFields.length > 0 || isIncomplete) && <p className="field-error">Correct the marked inputs.</p>}
          {draft.removals.length > 0 && (
            <Notice tone="warn">
              <p>This update removes grains from the environment. The preview itself destroys nothing.</p>
              <label className="consent">
                <input
                  type="checkbox"
                  required
                  checked={draft.allowsRemoval}
                  onChange={({ target }) => onChange({ allowsRemoval: target.checked })}
                />
                <strong>Allow it to destroy {draft.removals.join(', ')}</strong>
              </label>
            </Notice>
          )}
        </div>
        <div className="row end">
          <button type="button" className="button" disabled={isSending} onClick={onClose}>
            Close
          </button>
          <button className="button primary" disabled={isSending || isIncomplete}>
            {isForTeardown ? 'Save for the teardown' : 'Preview'}
          </button>
        </div>
      </div>
    </form>
  );
}

/** `isComplete` when these are known to be all the inputs of the chosen version. */
function listFields(
  environment: Environment,
  { version, revision, otherInputs }: Draft,
  synced: Schemas['Blueprint'] | undefined,
): { fields: EditableInput[]; isComplete: boolean } {
  if (revision !== undefined) return { fields: [], isComplete: true };
  const { metadata, inputs: values } = environment.details.definition;
  if (version === 'deployed')
    return { fields: withKeptValues(metadata.blueprint_inputs, values), isComplete: true };
  // The catalog is of the repository's own branch, and the environment may follow another.
  const isLatest =
    version === 'latest' &&
    synced?.errors.length === 0 &&
    listSources(environment).some(({ latest_commit }) => latest_commit === synced.commit);
  const declared = isLatest ? synced.inputs : metadata.blueprint_inputs;
  const others = otherInputs.filter((name) => !declared.some((input) => input.name === name));
  return {
    fields: [...withKeptValues(declared, values), ...others.map(undeclaredInput)],
    isComplete: isLatest,
  };
}
