import { stringifyJson } from '../../json-text.ts';

/* eslint-disable no-control-regex -- finding control characters is this file's job */

/** A control sequence, a string such as a title or a link, or a short escape. */
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]/g;
/** With those that reorder a line. Tabs and line feeds stay. */
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const STYLE = /(\x1b\[[\d;]*m)/;
/** Colours, weight and underlining, but nothing that hides text or makes it blink. */
const COLOUR = /^(?:0?[0-4]?|2[2-4]|[34][0-79]|(?:9|10)[0-7]|[34]8;5;\d+|[34]8;2;\d+;\d+;\d+)$/;

/** Someone else's text, with nothing left that a terminal would obey. */
export function plain(text: string): string {
  return text.replace(ESCAPES, '').replace(/\r\n?/g, '\n').replace(CONTROLS, '');
}

/** The same, where a line break could pass for a line of ours. */
export function plainLine(text: string): string {
  return plain(text).replace(/[\n\t]+/g, ' ');
}

/** A log's line with its colours alone, which end with it. */
export function colouredLine(line: string): string {
  const parts = line.split(STYLE).map((part, index) => (index % 2 ? keepColours(part) : plain(part)));
  return parts.join('') + (parts.length > 1 ? '\x1b[0m' : '');
}

/** JSON.stringify leaves some control characters as they are. */
export function safeJson(value: unknown, indent?: number): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return stringifyJson(value, indent).replace(CONTROLS, escape);
}

export function indent(text: string, prefix = '  '): string {
  return text.replace(/^/gm, prefix);
}

function keepColours(style: string): string {
  const codes = style.slice(2, -1).match(/[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+|^$/g) ?? [];
  const kept = codes.filter((code) => COLOUR.test(code));
  return kept.length > 0 ? `\x1b[${kept.join(';')}m` : '';
}
