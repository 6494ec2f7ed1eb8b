import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';

/** The portal has not read the blueprint at the chosen version, so an optional input that it adds is given by name. */
export function OtherInput({ onAdd }: { onAdd: (name: string) => void }): ReactNode {
  const [name, setName] = useState('');
  function add(): void {
    if (name.trim() !== '') onAdd(name.trim());
    setName('');
  }
  return (
    <div className="with-button">
      <input
        aria-label="Name of a new input"
        placeholder="A new input's name"
        autoComplete="off"
        value={name}
        onChange={({ target }) => setName(target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter') return;
          event.preventDefault();
          add();
        }}
      />
      <button type="button" className="button" onClick={add}>
        <Plus /> Add input
      </button>
    </div>
  );
}
