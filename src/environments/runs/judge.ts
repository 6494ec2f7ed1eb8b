import type { Masker } from '../../access/masking.ts';
import type { GrainDefinition } from '../../blueprint/model.ts';
import { didYouMean } from '../../blueprint/suggest.ts';
import type { Outcome } from '../../grains/kind.ts';
import type { Problem } from '../../problem.ts';
import type { RunResult } from './close.ts';
import { maskProblem } from './mask-problem.ts';

const MAX_OUTPUT_BYTES = 1024 * 1024;

export type ExpectedOutputs = Pick<
  GrainDefinition,
  'declaredOutputs' | 'requiredOutputs' | 'sensitiveOutputs'
>;

/** Turns what a kind reports into a result that may be stored: outputs checked and marked, messages masked. */
export function judge(outcome: Outcome, expected: ExpectedOutputs, masker: Masker): RunResult {
  const bytes = Buffer.byteLength(JSON.stringify(outcome.outputs));
  const fits = bytes <= MAX_OUTPUT_BYTES;
  const produced = Object.keys(outcome.outputs);
  const absent = (names: string[]): string[] => names.filter((name) => !produced.includes(name));
  const error =
    outcome.error ?? (fits ? missing(absent(expected.requiredOutputs), produced) : tooLarge(bytes));
  const unused = error ? [] : absent(expected.declaredOutputs).map(notProduced);

  return {
    status: error ? 'failed' : 'succeeded',
    exitCode: outcome.exitCode,
    error: error && maskProblem(masker, error),
    warnings: [...outcome.warnings, ...unused].map((warning) => maskProblem(masker, warning)),
    outputs: Object.fromEntries(
      Object.entries(fits ? outcome.outputs : {}).map(([name, data]) => [
        name,
        { data, supplied: true, sensitive: expected.sensitiveOutputs.includes(name) || masker.finds(data) },
      ]),
    ),
  };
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
