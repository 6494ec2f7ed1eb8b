import { requireNumber, type ShellContext, type Word } from './place.ts';

/** Bash evaluates what is assigned to these. */
const EVALUATED = ['RANDOM', 'SRANDOM', 'SECONDS', 'OPTIND', 'HISTCMD', 'PS4', 'BASH_ENV'];

/** Follows values through a command's assignments, because `n=VALUE; echo $((n))` runs what the value holds. */
export class Variables {
  readonly arrays = new Set<string>();
  /** Their subscripts are text, not arithmetic. */
  readonly maps = new Set<string>();
  private readonly evaluated = new Set(EVALUATED);
  private readonly assigned = new Map<string, Word[]>();

  assign(name: string, value: Word): void {
    const values = this.assigned.get(name) ?? [];
    values.push(value);
    this.assigned.set(name, values);
  }

  /** Notes that bash evaluates a word as arithmetic. */
  evaluate({ text, places }: Pick<Word, 'text' | 'places'>, where = 'in arithmetic'): void {
    requireNumber(places, where);
    // `${#name}` is a length.
    for (const [name] of withoutCommands(text).matchAll(/(?<![\w#])[A-Za-z_]\w*/g)) this.evaluated.add(name);
  }

  findEvaluated(): Set<string> {
    const names = new Set(this.evaluated);
    for (const name of names) {
      for (const { text } of this.assigned.get(name) ?? [])
        for (const [read] of withoutCommands(text).matchAll(/(?<=\$\{?)[A-Za-z_]\w*/g)) names.add(read);
    }
    return names;
  }

  valuesOf(name: string): ShellContext[] {
    return (this.assigned.get(name) ?? []).flatMap(({ own }) => own);
  }
}

/** What a command prints is not the variables that it is given. */
function withoutCommands(text: string): string {
  return text.replace(/\$\((?!\()[^()]*\)|`[^`]*`/g, '');
}
