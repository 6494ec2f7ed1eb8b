export interface ShellCommand extends Script {
  name?: string;
  /** The exported variables that become outputs. */
  outputs: string[];
}

export interface Script {
  /** The author's text, with a reference to a variable in the place of each value. */
  code: string;
  /** Those variables. */
  values: Record<string, string>;
}
