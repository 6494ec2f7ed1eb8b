import { randomInt } from 'node:crypto';

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
const LETTERS_AND_DIGITS = `${LETTERS}0123456789`;

/** Twelve characters that start with a letter, because people build DNS names from ids. */
export function newId(): string {
  return [LETTERS, ...Array<string>(11).fill(LETTERS_AND_DIGITS)]
    .map((from) => from.charAt(randomInt(from.length)))
    .join('');
}
