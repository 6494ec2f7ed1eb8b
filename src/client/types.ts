import type { components } from './generated/api.ts';

export type Schemas = components['schemas'];
// openapi-fetch's reply types drop a field that is always null.
export type Environment = Omit<Schemas['Environment'], 'cost'>;
export type EnvironmentListItem = Omit<Schemas['EnvironmentListItem'], 'cost'>;
export type EnvironmentEvent = Schemas['Event'];
export type EnvironmentStatus = Environment['details']['computed_status'];
export type Grain = Schemas['Grain'];
export type Operation = Schemas['Operation'];
export type OperationDetail = Schemas['OperationDetail'];
export type OperationRequest = Schemas['OperationRequestInput'];
export type Problem = Schemas['Problem'];
export type Run = Schemas['Run'];

/** Names an environment. It fits `params.path` of the routes under one. */
export interface EnvironmentRef {
  space: string;
  id: string;
}

export interface OperationRef extends EnvironmentRef {
  operation: string;
}

export interface RunRef extends EnvironmentRef {
  run: string;
}
