import { toValueSync, TypeGuards, Value, type Template, type Token } from 'liquidjs';
import { INTEGER, numberOf } from '../../json.ts';
import { Fraction } from './arithmetic.ts';

/** Gives the literals of a node and its children what LiquidJS drops: a number's digits, and a text's backslashes. */
export function restoreLiterals(node: Template, source: string, hasEscapes: boolean): void {
  for (const token of [...(node.arguments?.() ?? [])].flatMap(tokensIn)) {
    const text = source.slice(token.begin, token.end);
    if (TypeGuards.isQuotedToken(token) && !hasEscapes) Object.assign(token, { content: text.slice(1, -1) });
    if (!TypeGuards.isNumberToken(token)) continue;
    if (text.includes('.')) Object.assign(token, { content: new Fraction(text) });
    else if (INTEGER.test(text) && !hasEscapes) Object.assign(token, { content: numberOf(text) });
  }
  for (const child of node.children ? toValueSync(node.children(false, true)) : [])
    restoreLiterals(child, source, hasEscapes);
}

function tokensIn(argument: Value | Token | undefined): Token[] {
  if (argument instanceof Value) {
    const given = argument.filters.flatMap(({ args }) =>
      args.map((arg) => (Array.isArray(arg) ? arg[1] : arg)),
    );
    return [...argument.initial.postfix, ...given].flatMap(tokensIn);
  }
  if (TypeGuards.isPropertyAccessToken(argument))
    return [argument.variable, ...argument.props.filter((prop) => !TypeGuards.isNumberToken(prop))].flatMap(
      tokensIn,
    );
  return argument ? [argument] : [];
}
