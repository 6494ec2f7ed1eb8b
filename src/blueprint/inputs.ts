import { isSameJson } from '../json-text.ts';
import { isJsonObject, type Json, type JsonObject } from '../json.ts';
import { type Problem, Refusal } from '../problem.ts';
import {
  coerceInput,
  compilePattern,
  escapePattern,
  findChoiceFault,
  isEmptyValue,
  partsOf,
} from './input-value.ts';
import { formatCount, LIMITS, sizeOf } from './limits.ts';
import type { InputDefinition } from './model.ts';
import { createRenderer, type Renderer } from './renderer.ts';
import type { Attributes, Scope, Value, Values } from './scope.ts';
import { didYouMean, listNames } from './suggest.ts';
import { isTemplate } from './template/compile.ts';
import { parseJsonText } from './text-checks.ts';
import { PatternTimer, WorkBudget } from './work-budget.ts';

export interface InputOptions {
  /** What it returns takes the place of an input's allowed values. */
  choices?: (input: InputDefinition) => string[] | undefined;
  /** Kept where no value is given. */
  earlier?: Values;
  /** Whether the value that is given for an input comes from a Space Member. */
  isFromMember?: (name: string) => boolean;
  /** Whether `""` is a value for this input, and does not mean that none was given. */
  isExact?: (name: string) => boolean | undefined;
  work?: WorkBudget;
}

const TEMPLATES = ['pattern', 'parameterName', 'validationDescription'] as const;

const NO_ATTRIBUTES: Attributes = {
  envId: '',
  blueprintName: '',
  environmentName: '',
  ownerEmail: '',
  spaceName: '',
  accountName: '',
  followsDotLiquid: true,
};

/** Checks given inputs, and fills in earlier values and then defaults. */
export function resolveInputs(
  definitions: InputDefinition[],
  given: JsonObject,
  { choices, earlier = {}, isFromMember, isExact, work = new WorkBudget() }: InputOptions = {},
): Values {
  const problems = findUnknown(definitions, Object.keys(given));
  const values: [string, Value][] = [];
  const patterns = new PatternTimer(work);
  let sensitiveCharacters = 0;
  for (const input of definitions) {
    const before = Object.hasOwn(earlier, input.name) ? earlier[input.name] : undefined;
    if (before && !Object.hasOwn(given, input.name)) {
      values.push([input.name, before]);
      continue;
    }
    const value = Object.hasOwn(given, input.name) ? (given[input.name] ?? null) : null;
    const result = resolve(input, value, isExact?.(input.name));
    if ('code' in result) {
      problems.push(result);
      continue;
    }
    if (!result.supplied || result.data === input.default) {
      values.push([input.name, result]);
      continue;
    }
    const listed = choices?.(input);
    const isFree = (listed ?? input.allowedValues).length === 0;
    // A form sends back the values that it did not change.
    const fromMember =
      before && isSameJson(before.data, result.data) ? before.fromMember : isFromMember?.(input.name);
    values.push([input.name, isFree && fromMember ? { ...result, fromMember } : result]);
    if (input.sensitive) sensitiveCharacters += sizeOf(result.data);
    const problem =
      input.sensitive && sensitiveCharacters > LIMITS.sensitiveInputCharacters
        ? invalidInput(
            input,
            `takes the sensitive inputs over their limit of ${formatCount(LIMITS.sensitiveInputCharacters)} characters`,
            'Store the data elsewhere, and give its address and its key.',
          )
        : (checkChoice(input, result.data, listed) ?? checkPattern(input, result.data, patterns));
    if (problem) problems.push(problem);
  }
  if (problems.length > 0) throw new Refusal('invalid', problems);
  return Object.fromEntries(values);
}

/** The definitions with their templates rendered. A template that reads an input with no value, or a sensitive one, stays. */
export function renderDefinitions(
  definitions: InputDefinition[],
  given: JsonObject,
  options: InputOptions = {},
): InputDefinition[] {
  const hasTemplates = (input: InputDefinition): boolean =>
    TEMPLATES.some((field) => isTemplate(input[field] ?? ''));
  if (!definitions.some(hasTemplates)) return definitions;
  const renderer = rendererOfInputs(knownValues(definitions, given, options), options.work);
  const render = (template: string, escape: (text: string) => string): string => {
    try {
      return renderer
        .pieces(template)
        .map(({ origin, text }) => (origin === 'supplied' ? escape(text) : text))
        .join('');
    } catch (error) {
      if (error instanceof Refusal) return template;
      throw error;
    }
  };
  return definitions.map(({ pattern, parameterName, validationDescription, ...input }) => ({
    ...input,
    pattern: pattern && render(pattern, escapePattern),
    parameterName: parameterName && render(parameterName, String),
    validationDescription: validationDescription && render(validationDescription, String),
  }));
}

/** The values that inputs have so far, less the sensitive ones: what is rendered from them gets shown. */
export function knownValues(
  definitions: InputDefinition[],
  given: JsonObject,
  { earlier = {}, isExact }: InputOptions,
): Values {
  const known = definitions.flatMap((input): [string, Value][] => {
    const isGiven = Object.hasOwn(given, input.name);
    const kept = !isGiven && Object.hasOwn(earlier, input.name) ? earlier[input.name] : undefined;
    const value = kept ?? resolve(input, isGiven ? (given[input.name] ?? null) : null, isExact?.(input.name));
    return 'code' in value || value.sensitive ? [] : [[input.name, value]];
  });
  return Object.fromEntries(known);
}

export function rendererOfInputs(
  inputs: Values,
  work?: WorkBudget,
  more?: Pick<Scope, 'params' | 'search'>,
): Renderer {
  const now = new Date().toISOString();
  return createRenderer(
    { inputs, params: {}, grains: {}, attributes: NO_ATTRIBUTES, now, ...more },
    {},
    work,
  );
}

/** The inputs that need a value and are not among `given`. */
export function findMissing(definitions: InputDefinition[], given: string[]): Problem[] {
  const names = new Set(given);
  return definitions
    .filter(({ name }) => !names.has(name))
    .map((input) => resolve(input, null))
    .filter((result) => 'code' in result);
}

export function findUnknown(definitions: InputDefinition[], given: string[], owner = 'blueprint'): Problem[] {
  const names = new Set(definitions.map(({ name }) => name));
  const unknown = given.filter((name) => !names.has(name));
  return unknown.slice(0, LIMITS.problems).map((whole) => {
    const name = whole.slice(0, LIMITS.nameLength);
    return {
      code: 'unknown_input',
      message: `The ${owner} has no input ${JSON.stringify(name)}.`,
      hint: didYouMean(name, names) ?? `Its inputs: ${listNames([...names])}.`,
      path: `inputs.${name}`,
    };
  });
}

/** Torque's clients send "" for a field that was left blank. */
export function isLeftOut(
  { type, default: fallback }: InputDefinition,
  value: Json,
  isExact = false,
): boolean {
  return value === null || (value === '' && !isExact && (type !== 'string' || fallback !== undefined));
}

function resolve(input: InputDefinition, value: Json, isExact?: boolean): Value | Problem {
  const { name, type, sensitive, isDefaultText = false } = input;
  const fallback = input.default ?? (type === 'agent' ? 'default' : undefined);
  if (isLeftOut(input, value, isExact)) {
    if (fallback !== undefined) return { data: fallback, supplied: isDefaultText, sensitive };
    const message = `The input "${name}" has no default, so it needs a value.`;
    return {
      code: 'missing_input',
      message,
      hint: `Give it a value of type ${type}.`,
      path: `inputs.${name}`,
    };
  }
  const result = coerceInput(input, value);
  if ('fault' in result) return invalidInput(input, result.fault);
  if (input.refusesEmpty && isEmptyValue(input, result.data)) return invalidInput(input, 'must not be empty');
  // A form sends defaults back unchanged, and they are still the author's text.
  if (input.default !== undefined && isSame(result.data, input.default)) {
    return { data: input.default, supplied: isDefaultText, sensitive };
  }
  return { data: result.data, supplied: true, sensitive };
}

/** A string input's default is a map when it is a `!vault` value. */
function isSame(data: Json, fallback: Json): boolean {
  return isSameJson(
    typeof data === 'string' && isJsonObject(fallback) ? parseJsonText(data) : data,
    fallback,
  );
}

function checkChoice(input: InputDefinition, data: Json, choices: string[] | undefined): Problem | undefined {
  if (choices?.length === 0) return invalidInput(input, 'has no values to choose from');
  const found = findChoiceFault(input, data, choices ?? input.allowedValues);
  return found && invalidInput(input, found.fault, found.hint);
}

function checkPattern(input: InputDefinition, data: Json, timer: PatternTimer): Problem | undefined {
  const { pattern } = input;
  if (pattern === undefined) return undefined;
  const parts = partsOf(input, data);
  const matches = timer.run(() => {
    const expression = compilePattern(pattern);
    return parts.every((part) => expression?.test(part));
  });
  if (matches === 'timed_out') {
    const hint =
      'Try a shorter value. The author can fix it by removing nested repetition, such as (a+)+, from the patterns.';
    return invalidInput(input, `could not be checked against the pattern ${pattern} in time`, hint);
  }
  return matches
    ? undefined
    : invalidInput(input, `must match the pattern ${pattern}`, input.validationDescription);
}

export function invalidInput({ name }: InputDefinition, fault: string, hint?: string): Problem {
  const problem = { code: 'invalid_input', message: `The input "${name}" ${fault}.`, path: `inputs.${name}` };
  return hint === undefined ? problem : { ...problem, hint };
}
