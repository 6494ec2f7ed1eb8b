import { readCommands } from './commands.ts';
import { Cursor, type Survey } from './cursor.ts';
import { type LiteralDocument, requireNumber, type ShellContext } from './place.ts';
import { Variables } from './variables.ts';

interface Places {
  /** One for each mark, in order. */
  places: ShellContext[];
  documents: LiteralDocument[];
  /** The variables whose values bash evaluates. */
  evaluated: Set<string>;
}

/**
 * Reads as much of bash's grammar as decides how a value must be quoted. A value is only ever put in as a reference
 * to a variable, so a misreading gives wrong text and not code.
 */
export function findPlaces(text: string): Places {
  const survey: Survey = { places: [], documents: [], variables: new Variables(), depth: 0, nesting: 0 };
  readCommands(new Cursor(text, survey), false);
  const evaluated = survey.variables.findEvaluated();
  for (const name of evaluated)
    requireNumber(survey.variables.valuesOf(name), `in the variable "${name}", which bash evaluates`);
  return { places: survey.places, documents: survey.documents, evaluated };
}
