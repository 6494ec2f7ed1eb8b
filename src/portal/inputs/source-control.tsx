import { type ReactNode, use, useState } from 'react';
import { ProblemText } from '../ui/notice.tsx';
import { SearchChoices } from './choice-search.ts';
import { ChoiceSelect } from './choice-select.tsx';
import type { InputControlProps } from './input-control.tsx';
import { readItems } from './json-parts.ts';

/** The choices of an input source. What is chosen stays in the list when a search leaves it out. */
export function SourceControl({ input, value, onChange, control }: InputControlProps): ReactNode {
  const { values = [], waits_for: awaited = [], has_more: hasMore, error } = input.choices ?? {};
  const searchOnServer = use(SearchChoices);
  const [search, setSearch] = useState('');
  const isMultiple = input.style === 'multi-select';
  const chosen = isMultiple
    ? readItems(value ?? '').map((item) => String(JSON.parse(item)))
    : value === undefined
      ? []
      : [value];
  const found = values.filter(
    (choice) =>
      searchOnServer !== undefined ||
      [choice.value, choice.display_value].some((text) => text.toLowerCase().includes(search.toLowerCase())),
  );
  const labels = new Map(found.map((choice) => [choice.value, choice.display_value]));
  const choices = [...new Set([...chosen.filter((each) => !labels.has(each)), ...labels.keys()])];
  const labelOf = (choice: string): string => (labels.get(choice) ?? choice) || '(blank)';
  const toggle = (choice: string, isOn: boolean): void =>
    onChange(JSON.stringify(isOn ? [...chosen, choice] : chosen.filter((each) => each !== choice)));

  return (
    <div className="stack tight">
      {input.searchable && (
        <input
          type="search"
          aria-label={`Search the choices of ${input.name}`}
          placeholder="Search"
          maxLength={200}
          value={search}
          onKeyDown={(event) => {
            // Enter would submit the form.
            if (event.key === 'Enter') event.preventDefault();
          }}
          onChange={({ target }) => {
            setSearch(target.value);
            searchOnServer?.(target.value === '' ? {} : { search_input: input.name, search: target.value });
          }}
        />
      )}
      {isMultiple ? (
        <div
          className="row tight"
          role="group"
          aria-label={input.name}
          aria-describedby={control['aria-describedby']}
        >
          {choices.map((choice) => (
            <label key={choice} className="choice">
              <input
                type="checkbox"
                checked={chosen.includes(choice)}
                onChange={({ target }) => toggle(choice, target.checked)}
              />{' '}
              {labelOf(choice)}
            </label>
          ))}
        </div>
      ) : (
        <ChoiceSelect {...{ choices, labelOf, value, onChange, control }} />
      )}
      <div className="small" role="status">
        {error ? (
          <div className="field-error">
            <ProblemText problem={error} />
          </div>
        ) : (
          <p className="muted">{describeChoices(awaited, found.length, hasMore)}</p>
        )}
      </div>
    </div>
  );
}

function describeChoices(awaited: string[], count: number, hasMore = false): string | undefined {
  if (awaited.length > 0) return `Give ${awaited.join(' and ')} a value first.`;
  if (count === 0) return 'No choices were found.';
  return hasMore ? `Only the first ${count} choices are listed.` : undefined;
}
