import { decodeText } from '../../blueprint/decode.ts';
import type { Blueprint } from '../../blueprint/model.ts';
import { readBlueprint } from '../../blueprint/read.ts';
import { kinds } from '../../grains/kinds.ts';
import { type Problem, problemOf } from '../../problem.ts';
import { findMissingSources } from '../local/missing-sources.ts';
import { formatProblem, type SourceFile } from '../terminal/problems.ts';
import { out, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';
import { readGivenFile } from './values.ts';

interface Verdict {
  blueprint?: Blueprint;
  errors: Problem[];
  warnings: Problem[];
  source: SourceFile;
}

export const act: Action = async (files, { json, strict }) => {
  const results = [];
  for (const file of files) {
    const { errors, warnings, source } = await readGivenFile(file).then(
      async (content) => {
        const verdict = checkFile(file, content);
        const { blueprint } = verdict;
        // With a `blueprint_commit`, the sources are not those of the working tree.
        const missing =
          blueprint && !blueprint.environment?.commit ? await findMissingSources(blueprint, file) : [];
        return { ...verdict, errors: [...verdict.errors, ...missing] };
      },
      (error: unknown) => ({ errors: [problemOf(error)], warnings: [], source: undefined }),
    );
    const valid = errors.length === 0 && !(strict && warnings.length > 0);
    results.push({ file, valid, errors, warnings });
    if (json) continue;
    for (const error of errors) out.say(formatProblem(out, 'error', error, source));
    for (const warning of warnings) out.say(formatProblem(out, 'warning', warning, source));
    const counts = [count(errors, 'error'), count(warnings, 'warning')].filter(Boolean).join(', ');
    const verdict = valid ? out.paint('green', 'valid') : out.paint('red', 'not valid');
    out.say(`${plainLine(file)}: ${verdict}${counts && ` (${counts})`}`);
  }
  if (json) printJson(results);
  return results.every(({ valid }) => valid) ? EXIT.ok : EXIT.failed;
};

export function checkFile(name: string, content: Buffer): Verdict {
  const { blueprint, errors, warnings } = readBlueprint(content, kinds);
  const isText = !errors.some(({ code }) => code === 'invalid_encoding' || code === 'blueprint_too_large');
  return {
    blueprint,
    errors,
    warnings,
    source: { name, lines: isText ? decodeText(content).split('\n') : [] },
  };
}

function count({ length }: Problem[], noun: string): string {
  return length === 0 ? '' : `${String(length)} ${noun}${length === 1 ? '' : 's'}`;
}
