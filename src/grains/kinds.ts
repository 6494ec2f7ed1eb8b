import { ansible } from './ansible/index.ts';
import { blueprint } from './blueprint/index.ts';
import { cloudformation } from './cloudformation/index.ts';
import { helm } from './helm/index.ts';
import { kubernetes } from './kubernetes/index.ts';
import type { GrainKind, Kind, NestingKind } from './sdk/kind.ts';
import { shell } from './shell/index.ts';
import { opentofu, terraform } from './terraform/index.ts';
import { terragrunt } from './terragrunt/index.ts';

export const kinds: ReadonlyMap<string, Kind> = new Map<string, Kind>([
  ['ansible', ansible],
  ['blueprint', blueprint],
  ['cloudformation', cloudformation],
  ['helm', helm],
  ['shell', shell],
  ['terraform', terraform],
  ['opentofu', opentofu],
  ['terragrunt', terragrunt],
  ['kubernetes', kubernetes],
]);

export function executedKind(name: string): GrainKind {
  const kind = kinds.get(name);
  if (kind && 'execute' in kind) return kind;
  throw new Error(`This version of Grainyard cannot execute grains of kind "${name}".`);
}

export function nestingKind(name: string): NestingKind | undefined {
  const kind = kinds.get(name);
  return kind && 'nest' in kind ? kind : undefined;
}
