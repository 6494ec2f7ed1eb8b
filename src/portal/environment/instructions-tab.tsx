import type { ReactNode } from 'react';
import { Instructions, useEnvironmentPresentation } from '../catalog/presentation.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { useTabContext } from './queries.ts';

export function InstructionsTab(): ReactNode {
  const query = useEnvironmentPresentation(useTabContext().environment);
  return <Loaded query={query}>{(presentation) => <Instructions presentation={presentation} />}</Loaded>;
}
