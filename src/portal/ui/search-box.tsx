import { Search } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { useSettled } from './use-settled.ts';

interface Props {
  label: string;
  value: string;
  /** Called once typing has paused. */
  onChange: (text: string) => void;
}

export function SearchBox({ label, value, onChange }: Props): ReactNode {
  const [text, setText] = useState(value);
  const settled = useSettled(text);
  const agreed = useRef(value);
  const report = useEffectEvent(onChange);
  useEffect(() => {
    if (settled !== agreed.current) report((agreed.current = settled));
  }, [settled]);
  // A link or the Back button has changed it.
  useEffect(() => {
    if (value !== agreed.current) setText((agreed.current = value));
  }, [value]);
  return (
    <div className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </div>
  );
}
