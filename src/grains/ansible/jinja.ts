const opener = /\{[{%#]/;
export const overridesHeader = '#jinja2:';

/** Whether Ansible would take the text for a template. */
export function hasJinja(text: string): boolean {
  return opener.test(text) || text.includes(overridesHeader);
}

export function isNumber(text: string): boolean {
  return /^-?\d+(\.\d+)?$/.test(text);
}

/** Whether what follows this text would stand inside an expression, a statement, a comment or a raw block. */
export function endsInsideJinja(text: string): boolean {
  let rest: string | undefined = text;
  while (rest !== undefined) {
    const start = rest.search(opener);
    if (start < 0) return false;
    rest = afterTag(rest.slice(start));
  }
  return true;
}

/** The text after the tag that it starts with; undefined when the tag stays open. */
function afterTag(text: string): string | undefined {
  if (text.startsWith('{#')) return after(text, /#\}/);
  if (/^\{%[-+]?\s*raw\s*[-+]?%\}/.test(text)) return after(text, /\{%[-+]?\s*endraw\s*[-+]?%\}/);

  const closer = text.startsWith('{{') ? '}}' : '%}';
  let quote: string | undefined;
  let depth = 0;
  for (let index = 2; index < text.length; index++) {
    const character = text.charAt(index);
    if (quote) {
      if (character === '\\') index++;
      else if (character === quote) quote = undefined;
    } else if (depth === 0 && text.startsWith(closer, index)) return text.slice(index + 2);
    else if (character === '"' || character === "'") quote = character;
    else if (character === '{') depth++;
    else if (character === '}') depth--;
  }
  return undefined;
}

function after(text: string, closer: RegExp): string | undefined {
  const match = closer.exec(text);
  return match ? text.slice(match.index + match[0].length) : undefined;
}
