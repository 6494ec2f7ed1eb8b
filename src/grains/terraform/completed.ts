import { StringDecoder } from 'node:string_decoder';
import type { Change } from '../../protocol/messages.ts';

const VERBS: Record<string, string> = {
  Creation: 'create',
  Modifications: 'update',
  Destruction: 'delete',
  Import: 'import',
};
/** A provisioner's output has its name in parentheses after the address, and so is no match. */
const COMPLETE =
  /^((?:[\w.-]|\[(?:\d+|"(?:[^"\\]|\\.)*")\])+)(?: \(deposed object \w+\))?: (Creation|Modifications|Destruction|Import) complete/;
const LONGEST_LINE = 4096;

export interface Completed {
  /** Gives the chunk back as it is. */
  read: (chunk: Buffer) => Buffer;
  changes: () => Change[];
}

/** Notes each resource that Terraform says it has changed. That works with any backend, and for an apply that fails halfway. */
export function followCompleted(): Completed {
  const decoder = new StringDecoder();
  const changes: Change[] = [];
  let unfinished = '';
  return {
    read(chunk) {
      const lines = (unfinished + decoder.write(chunk))
        .split('\n')
        .map((line) => line.slice(0, LONGEST_LINE));
      unfinished = lines.pop() ?? '';
      for (const [, target = '', word = ''] of lines.map((line) => COMPLETE.exec(line) ?? [])) {
        const summary = VERBS[word];
        if (summary !== undefined) changes.push({ target, summary });
      }
      return chunk;
    },
    changes: () => changes,
  };
}
