import type { Bindings } from '../../blueprint/scope.ts';

// The shapes in this file are stored data.

/** What a workflow's run is told of the environment that it is bound to. */
export interface BoundValues {
  bindings: Bindings;
  contract: Contract;
}

/** The content of `contract.json`. Scripts build fixed records from its entries, so an extra key would break them. */
export interface Contract {
  id: string;
  name: string;
  owner_email: string;
  last_used: string;
  inputs: { name: string; type: string; value: string; sensitive: boolean; description: string }[];
  /** By path. */
  grains: Record<string, { kind: string; path: string; outputs: Record<string, string> }>;
  resources: ContractResource[];
}

export interface ContractResource {
  grain_path: string;
  resource_name: string;
  resource_type: string;
  identifier: string;
  attributes: Record<string, string>;
}
