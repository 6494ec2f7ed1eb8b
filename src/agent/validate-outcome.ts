import { secretTexts } from '../blueprint/secret-texts.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import type { Outcome } from '../grains/sdk/kind.ts';
import { stringifyJson } from '../json-text.ts';
import type { Json, JsonObject } from '../json.ts';
import { createMasker, type Masker } from '../masking/masker.ts';
import { maskProblem } from '../masking/problems.ts';
import { SHORTEST_MASKED } from '../masking/secret-forms.ts';
import type { Problem } from '../problem.ts';
import type { ExpectedOutputs } from '../protocol/api.ts';
import {
  type GrainOutputs,
  MAX_OUTPUT_BYTES,
  type OutputValue,
  type RunResult,
} from '../protocol/messages.ts';
import { fitFindings } from './fit-findings.ts';

const LONGEST_SUMMARY = 200_000;
/** Terraform counts what it will add, change and destroy near the end of a plan. */
const KEPT_END = 40_000;

/** Turns what a kind reports into a result that may be stored: outputs checked and marked, messages masked. */
export function validateOutcome(outcome: Outcome, expected: ExpectedOutputs, masker: Masker): RunResult {
  const bytes = Buffer.byteLength(stringifyJson(outcome.outputs));
  const fits = bytes <= MAX_OUTPUT_BYTES;
  const produced = Object.keys(outcome.outputs);
  const absent = (names: string[]): string[] =>
    outcome.isPartial || outcome.plan ? [] : names.filter((name) => !produced.includes(name));
  const declared = declaredTexts(outcome, expected);
  const hidden = createMasker(declared);
  const error =
    outcome.error ?? (fits ? missing(absent(expected.requiredOutputs), produced) : tooLarge(bytes));
  const unused = error ? [] : absent(expected.declaredOutputs).map(notProduced);

  return {
    status: error ? 'failed' : 'succeeded',
    exitCode: outcome.exitCode,
    error: error && maskProblem(masker, error),
    warnings: [...outcome.warnings, ...unused].map((warning) => maskProblem(masker, warning)),
    outputs:
      outcome.unknownOutputs === 'all'
        ? undefined
        : fits
          ? resultOf(outcome, expected, [masker, hidden])
          : { outputs: {} },
    secrets: fits ? declared.filter((text) => text.length >= SHORTEST_MASKED) : [],
    plan: outcome.plan && { ...outcome.plan, summary: fitSummary(masker.text(outcome.plan.summary)) },
    stale: outcome.stale,
    isRefused: outcome.isRefused,
    changedNothing: outcome.changedNothing,
    isPartial: outcome.isPartial,
    isLeftOut: outcome.isLeftOut,
    ...fitFindings(outcome, (text) => hidden.text(masker.text(text))),
  };
}

function resultOf(outcome: Outcome, expected: ExpectedOutputs, maskers: Masker[]): GrainOutputs {
  const declared = declaredNames(outcome, expected);
  const mark = (data: Json, name = ''): OutputValue => ({
    data,
    supplied: true,
    sensitive: declared.has(name) || maskers.some((masker) => masker.finds(data)),
    ...(outcome.unknownOutputs?.includes(name) && { unknown: true }),
  });
  const markAll = (outputs: JsonObject): GrainOutputs['outputs'] =>
    Object.fromEntries(Object.entries(outputs).map(([name, data]) => [name, mark(data, name)]));
  const commands = Object.entries(outcome.commands ?? {}).map(
    ([name, { outputs, output }]) =>
      [name, { outputs: markAll(outputs), output: output === undefined ? undefined : mark(output) }] as const,
  );
  return {
    outputs: markAll(outcome.outputs),
    ...(commands.length > 0 && { commands: Object.fromEntries(commands) }),
  };
}

function declaredNames(outcome: Outcome, expected: ExpectedOutputs): Set<string> {
  return new Set([...expected.sensitiveOutputs, ...(outcome.sensitiveOutputs ?? [])]);
}

function declaredTexts(outcome: Outcome, expected: ExpectedOutputs): string[] {
  const declared = declaredNames(outcome, expected);
  return Object.entries(outcome.outputs).flatMap(([name, data]) =>
    declared.has(name) ? secretTexts(data) : [],
  );
}

function fitSummary(summary: string): string {
  const text = summary.replaceAll('\0', '');
  const cut =
    text.length > LONGEST_SUMMARY
      ? `${text.slice(0, LONGEST_SUMMARY - KEPT_END)}\n… The plan run's log has the rest.\n${text.slice(-KEPT_END)}`
      : text;
  return cut.toWellFormed();
}

function missing(names: string[], produced: string[]): Problem | undefined {
  const [first] = names;
  if (first === undefined) return undefined;
  const got = produced.length > 0 ? `It produced ${quoted(produced)}.` : 'It produced no outputs.';
  return {
    code: 'missing_output',
    message: `The blueprint needs ${quoted(names)} among this grain's outputs. ${got}`,
    hint: didYouMean(first, produced) ?? 'Export it from the grain, or read it with "| default".',
  };
}

function tooLarge(bytes: number): Problem {
  return {
    code: 'outputs_too_large',
    message: `The outputs come to ${String(bytes)} bytes, over the limit of 1 MiB a grain.`,
    hint: 'Store the data elsewhere and output its address.',
  };
}

function notProduced(name: string): Problem {
  return {
    code: 'unused_output_missing',
    message: `The output "${name}" is declared but was not produced. Nothing needs it.`,
  };
}

function quoted(names: string[]): string {
  return names.map((name) => `"${name}"`).join(', ');
}
