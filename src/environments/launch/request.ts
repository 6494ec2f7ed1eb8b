import type { JsonObject } from '../../json.ts';
import type { BlueprintChoice } from '../check.ts';
import type { Schedule } from '../schedule.ts';

export type Label = Record<'key' | 'value', string>;
export type Tag = Record<'name' | 'value', string>;

export interface LaunchRequest extends Schedule {
  blueprint: BlueprintChoice;
  name?: string;
  description?: string;
  inputs: JsonObject;
  /** Who asks. */
  actor: string;
  ownerEmail: string;
  automation: boolean;
  collaborators: string[];
  allSpaceMembers: boolean;
  labels: Label[];
  tags: Tag[];
}
