import { Tokenizer, TypeGuards } from 'liquidjs';
import type { Remark } from '../../blueprint/kind-syntax.ts';
import { compileTemplate } from '../../blueprint/template/compile.ts';
import { liquid } from '../../blueprint/template/liquid.ts';
import { type Problem, problemOf } from '../../problem.ts';
import { findPlaces } from '../sdk/bash/places/find-places.ts';
import { MARK, type ShellContext } from '../sdk/bash/places/place.ts';
import { unsafePosition } from '../sdk/bash/unsafe.ts';
import { commandsOf, commandsOfActions, type CommandSpec, type ShellSpec } from './spec.ts';

/** What can be said of the commands before any value is known. */
export function review(spec: ShellSpec): Remark[] {
  const deploy = commandsOf(spec, 'deploy');
  const all = [...deploy, ...commandsOf(spec, 'destroy'), ...commandsOfActions(spec)];
  return [...all.flatMap(reviewPlaces), ...reviewNames(deploy)];
}

function reviewPlaces({ command, path }: CommandSpec): Remark[] {
  const { text, expressions } = outline(command);
  if (expressions.length === 0) return [];
  let places: ShellContext[];
  try {
    ({ places } = findPlaces(text));
  } catch (error) {
    return [{ severity: 'error', problem: problemOf(error), path, excerpt: '' }];
  }
  return places.flatMap(({ refused, isWholeCommand }, index): Remark[] => {
    const excerpt = expressions[index] ?? '';
    if (refused) return [{ severity: 'error', problem: unsafePosition(excerpt, refused), path, excerpt }];
    return isWholeCommand ? [{ severity: 'warning', problem: wholeCommand(excerpt), path, excerpt }] : [];
  });
}

/** The command with a mark for each value. Every branch is taken once; the rendered command is checked again. */
function outline(command: string): { text: string; expressions: string[] } {
  const expressions: string[] = [];
  let text = '';
  // The reader reports a bad template.
  if ('code' in compileTemplate(command)) return { text, expressions };
  let hidden = 0;
  for (const token of new Tokenizer(command).readTopLevelTokens(liquid.options)) {
    if (TypeGuards.isTagToken(token)) {
      if (/^(end)?(capture|comment)$/.test(token.name)) hidden += token.name.startsWith('end') ? -1 : 1;
    } else if (hidden === 0 && TypeGuards.isHTMLToken(token)) {
      text += token.getContent();
    } else if (hidden === 0) {
      const isRaw = /\|\s*raw\b/.test(token.getText());
      text += isRaw ? 'code' : MARK;
      if (!isRaw) expressions.push(token.getText());
    }
  }
  return { text, expressions };
}

function wholeCommand(expression: string): Problem {
  return {
    code: 'value_is_one_word',
    message: `${expression} stands as a whole command, and is taken as one program's name even if it holds spaces.`,
    hint: 'Add "| raw" to run it as shell code. Whoever supplies it can then run anything.',
  };
}

function reviewNames(commands: CommandSpec[]): Remark[] {
  const seen = new Set<string>();
  return commands.flatMap(({ name, path }): Remark[] => {
    if (name === undefined) return [];
    const isNew = !seen.has(name);
    seen.add(name);
    const message = `Two commands are named "${name}". Templates read the later one.`;
    const problem = { code: 'duplicate_command', message };
    return isNew
      ? []
      : [{ severity: 'warning', problem, path: [...path.slice(0, -1), 'name'], excerpt: name }];
  });
}
