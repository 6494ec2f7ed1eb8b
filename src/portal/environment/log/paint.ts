import Anser from 'anser';

export interface Piece {
  text: string;
  className: string;
}

const LONGEST_LINE = 10_000;

/** Ansible and Terraform write no colour into a log, so their lines get it here, by how they start. */
const PLAIN_STYLES: [RegExp, string][] = [
  [/^(PLAY|TASK|RUNNING HANDLER) /, 'ansi-bold'],
  [
    /^(fatal: |failed: |ERROR!|\[ERROR\]|Error: |\s+- resource )|: ok=\d.* (unreachable|failed)=[1-9]/,
    'ansi-red',
  ],
  [/^changed: |: ok=\d+ +changed=[1-9]/, 'ansi-yellow'],
  [/^(ok: |(Apply|Destroy) complete!|\s+\+ )|: ok=\d/, 'ansi-green'],
  [/^(skipping: |included: |\.\.\.ignoring)/, 'ansi-cyan'],
  [/^(\[(DEPRECATION )?WARNING\]|Warning: )/, 'ansi-magenta'],
];

/** Only the eight named colours are kept, since the themes make those readable. */
export function paint(whole: string): Piece[] {
  const line =
    whole.length > LONGEST_LINE ? `${whole.slice(0, LONGEST_LINE)}… (download the log for the rest)` : whole;
  if (!line.includes('\x1b'))
    return [{ text: line, className: PLAIN_STYLES.find(([start]) => start.test(line))?.[1] ?? '' }];
  return Anser.ansiToJson(line, { use_classes: true, remove_empty: true }).map(
    ({ content, fg, decorations }) => ({
      text: content,
      className: [fg && fg.replace('bright-', ''), ...decorations.map((name) => `ansi-${name}`)]
        .filter(Boolean)
        .join(' '),
    }),
  );
}
