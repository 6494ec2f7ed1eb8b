import { parseStored, stringifyStored } from '../json-text.ts';
import { Refusal, type Problem } from '../problem.ts';
import { decodeText } from './decode.ts';
import type { KindSyntax } from './kind-syntax.ts';
import { LIMITS } from './limits.ts';
import type { Blueprint, Mention, Outline } from './model.ts';
import { Findings } from './reading/findings.ts';
import { readDocument } from './reading/read-document.ts';
import { parseYaml } from './yaml/parse.ts';
import { reportPasted } from './yaml/pasted.ts';

export type { Mention, Outline };

export interface Reading {
  /** Present only when there are no errors. */
  blueprint?: Blueprint;
  errors: Problem[];
  warnings: Problem[];
  outline: Outline;
  /** For the caller to look up. */
  mentions: Mention[];
}

/** Reads and checks one blueprint file. It never throws, so one broken file cannot hide a repository's others. */
export function readBlueprint(content: Uint8Array | string, kinds: ReadonlyMap<string, KindSyntax>): Reading {
  try {
    return read(content, kinds);
  } catch (error) {
    const message = `The file could not be read: ${error instanceof Error ? error.message : String(error)}`;
    const errors =
      error instanceof Refusal
        ? error.problems
        : [{ code: 'unreadable_blueprint', message, line: 1, column: 1 }];
    return { errors, warnings: [], outline: outlineOf(undefined), mentions: [] };
  }
}

function read(content: Uint8Array | string, kinds: ReadonlyMap<string, KindSyntax>): Reading {
  if (Buffer.byteLength(content) > LIMITS.fileBytes) {
    const hint = 'Move large data into files of the repository.';
    throw new Refusal('too_large', {
      code: 'blueprint_too_large',
      message: 'A blueprint may be at most 1 MiB.',
      hint,
      line: 1,
      column: 1,
    });
  }
  const text = decodeText(content);
  const findings = new Findings(text);
  const tree = parseYaml(text, findings);
  const document = tree && readDocument(tree, kinds, findings);
  // The round trip drops absent fields, so a blueprint is the same before and after it is stored.
  const blueprint = document && (parseStored(stringifyStored(document)) as Blueprint);
  reportPasted(text, findings);
  const found = findings.summarise();
  return { ...(found.errors.length === 0 && { blueprint }), ...found, outline: outlineOf(blueprint) };
}

function outlineOf(blueprint: Blueprint | undefined): Outline {
  const { description, displayName, inputs = [], outputs = [], grains = [] } = blueprint ?? {};
  return {
    ...(description !== undefined && { description }),
    ...(displayName !== undefined && { displayName }),
    ...(blueprint?.presentation?.icon !== undefined && { hasIcon: true }),
    ...(blueprint?.workflow && { workflow: blueprint.workflow, references: blueprint.references }),
    inputs,
    outputs: outputs.map(({ name, value, kind, quick }) => ({
      name,
      value,
      ...(kind !== undefined && { kind }),
      quick,
    })),
    grains: grains.map(({ name, kind }) => ({ name, kind })),
  };
}
