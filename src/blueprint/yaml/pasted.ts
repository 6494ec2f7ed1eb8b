import type { Findings } from '../reading/findings.ts';

const FENCE = /^(?:```|~~~)/m;
/** Ends at a space other than U+0020 that indents a line, or follows its dash or its key. */
const ODD_SPACE = /^ *(?:-|(?:- )?\w[\w.-]*:)?(?! )\p{Zs}/mu;

/** Names what a web page or a chat leaves in copied text. In a file with no other error it may be meant. */
export function reportPasted(text: string, findings: Findings): void {
  const level = findings.hasErrors() ? 'cause' : 'warn';
  const fence = FENCE.exec(text);
  if (fence) {
    findings[level](
      { offset: fence.index, path: '' },
      {
        code: 'pasted_text',
        message: 'This line is a Markdown fence, not YAML.',
        hint: 'Remove it, and the one that closes it.',
      },
    );
  }
  const space = ODD_SPACE.exec(text);
  if (space) {
    const offset = space.index + space[0].length - 1;
    const number = text.charCodeAt(offset).toString(16).toUpperCase().padStart(4, '0');
    findings[level](
      { offset, path: '' },
      {
        code: 'pasted_text',
        message: `This character, U+${number}, looks like a space, but YAML reads it as text.`,
        hint: 'Replace it, and any others like it, with a plain space.',
      },
    );
  }
}
