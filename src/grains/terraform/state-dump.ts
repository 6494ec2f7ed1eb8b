/** How the text of a state starts: indented by Terraform, on one line by OpenTofu, which may also encrypt it. */
const STARTS = ['{\n  "version": 4,', '{"version":4,', '{"serial":'];
const LONGEST_START = Math.max(...STARTS.map(({ length }) => length));
const NOTE = '(The state could not be written to disk. Grainyard stores it, and leaves it out of the log.)\n';

export interface StateDump {
  /** Gives the chunk without any part of a state. */
  filter: (chunk: Buffer) => Buffer;
  /** The last state that was printed, whole or not. */
  text: () => string | undefined;
}

/** When Terraform can write its state nowhere, as on a full disk, it prints it, with every secret in it. */
export function catchStateDump(): StateDump {
  /** In Latin-1, which keeps every byte as it is. */
  let pending = '';
  let isLineStart = true;
  let dump: string | undefined;
  /** What ends the state that is being printed. */
  let ending: string | undefined;

  function filter(chunk: Buffer): Buffer {
    pending += chunk.toString('latin1');
    let shown = '';
    while (pending !== '') {
      const head = pending.slice(0, LONGEST_START);
      if (!ending && isLineStart && STARTS.some((start) => head.startsWith(start))) {
        [dump, ending] = ['', head.startsWith('{\n') ? '\n}\n' : '\n'];
        shown += NOTE;
      } else if (!ending && isLineStart && STARTS.some((start) => start.startsWith(pending))) break;

      const stop = ending ?? '\n';
      const at = pending.indexOf(stop);
      // The rest may be the start of the ending.
      const taken = at >= 0 ? at + stop.length : Math.max(0, pending.length - stop.length + 1);
      if (ending) dump = (dump ?? '') + pending.slice(0, taken);
      else shown += pending.slice(0, taken);
      pending = pending.slice(taken);
      isLineStart = at >= 0;
      if (at < 0) break;
      ending = undefined;
    }
    return Buffer.from(shown, 'latin1');
  }

  return { filter, text: () => dump && Buffer.from(dump, 'latin1').toString() };
}
