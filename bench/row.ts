/** One row of the table in docs/operating/performance.md. A file in `rows/` exports it as `row`, and lends it its name. */
export interface Row {
  title: string;
  measure(bench: Bench): AsyncIterable<Verdict>;
}

export interface Bench {
  rounds: number;
  /** The installed releases of ansible-core to measure. `bin` is a directory. */
  releases: { version: string; bin: string }[];
  /** The oldest and the newest of those. */
  ansibles: Bench['releases'];
  /** A new, empty directory. */
  folder(): Promise<string>;
  /** Undoes something once the next verdict is in, or the row has failed. */
  defer(undo: () => unknown): void;
}

export interface Verdict {
  name: string;
  /** Lines that show what was measured. */
  details: string[];
  figures: Figure[];
}

export interface Figure {
  name: string;
  value: number;
  atMost?: number;
  atLeast?: number;
}
