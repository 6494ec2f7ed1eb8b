import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import type { Environment, OperationRequest, Problem } from '../../../client/index.ts';
import { SearchChoices, useChoiceSearch } from '../../inputs/choice-search.ts';
import { findLosses, withKeptValues } from '../../inputs/edits.ts';
import { InputFields } from '../../inputs/input-fields.tsx';
import { ReferenceFields } from '../../inputs/reference-fields.tsx';
import { isAboutReference, requestReferences } from '../../inputs/references.ts';
import { TextField } from '../../ui/field.tsx';
import { focusFirstInvalid } from '../../ui/form.tsx';
import { submitTo } from '../../ui/form-values.ts';
import { Loading } from '../../ui/loaded.tsx';
import { Failure, Notice, Problems } from '../../ui/notice.tsx';
import { AnsibleOptions } from './ansible-options.tsx';
import { buildUpdate, type Draft } from './request.ts';
import { useUpdateInputs } from './use-update-inputs.ts';
import { VersionField } from './version-field.tsx';

interface Props {
  environment: Environment;
  sync: UseQueryResult;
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
  const [search, setSearch] = useChoiceSearch();
  const inputs = useUpdateInputs(draft, environment, search);
  const fields = withKeptValues(inputs.form?.inputs ?? [], environment.details.definition.inputs);
  const declared = inputs.form?.env_references ?? [];
  const atFields = problems.filter(
    (problem) =>
      fields.some(({ input }) => problem.path === `inputs.${input.name}`) ||
      declared.some((reference) => isAboutReference(problem, reference)),
  );
  // The check box names the removals. Under protection, the first problem names them all.
  const others = problems.filter(({ code, hint }) =>
    code === 'removal_not_allowed' ? draft.allowsRemoval && hint : code !== 'environment_protected' || hint,
  );
  const isIncomplete = findLosses(fields, draft.edits).length > 0;
  const form = useRef<HTMLFormElement>(null);
  // Coming back from a preview, the button that had the focus has gone.
  useEffect(() => form.current?.querySelector<HTMLElement>('button, input')?.focus(), []);
  useEffect(() => {
    if (problems.length === 0 || !form.current) return;
    form.current.querySelector<HTMLElement>(':invalid')?.focus();
    focusFirstInvalid(form.current);
  }, [problems, inputs.form]);
  return (
    <form
      ref={form}
      className="stack"
      onSubmit={submitTo(() =>
        onSubmit({
          ...buildUpdate(draft, fields, !isForTeardown),
          ...requestReferences(declared, draft.references),
        }),
      )}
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
      {inputs.isLoading && <Loading />}
      <Failure error={inputs.error} />
      {declared.length > 0 && (
        <section className="stack">
          <h3>References</h3>
          <ReferenceFields
            {...{ declared, problems, isForTeardown }}
            used={environment.details.definition.env_references}
            choices={draft.references}
            onChange={(references) => onChange({ references })}
          />
        </section>
      )}
      {fields.length > 0 && (
        <section className="stack">
          <h3>Inputs</h3>
          <SearchChoices value={setSearch}>
            <InputFields
              {...{ fields, problems }}
              sections={inputs.form?.sections}
              edits={draft.edits}
              onChange={(edits) => onChange({ edits })}
            />
          </SearchChoices>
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
          <button
            className="button primary"
            disabled={isSending || isIncomplete || !(isRollback || inputs.form)}
          >
            {isForTeardown ? 'Save for the teardown' : 'Preview'}
          </button>
        </div>
      </div>
    </form>
  );
}
