import { LiquidError, UndefinedVariableError } from 'liquidjs';
import { Refusal, type Problem } from '../../problem.ts';
import { formatCount, LIMITS } from '../limits.ts';
import type { Scope } from '../scope.ts';
import { didYouMean, listNames } from '../suggest.ts';
import { describeError, type CompiledTemplate } from './compile.ts';
import { findNamespaces, findSources } from './provenance.ts';
import type { Reference } from './references.ts';

/** Turns whatever Liquid threw into a refusal that names the expression at fault. */
export function explainFailure(error: unknown, template: CompiledTemplate, scope: Scope): Refusal {
  const cause = LiquidError.is(error) ? error.originalError : error;
  if (cause instanceof Refusal) return cause;
  const reason = describeError(error);
  if (reason.includes('memory alloc limit') || reason.includes('Invalid string length'))
    return tooLarge(template.source);
  const token = LiquidError.is(error) ? error.token : undefined;
  const text = template.source.slice(token?.begin, token?.end);
  if (error instanceof UndefinedVariableError) {
    const reference = template.references.find(
      (candidate) => candidate.text === text || candidate.text === `.${text}`,
    );
    return undefinedValue(reference?.text ?? text, reference, scope);
  }
  // A filter's complaint may quote the value that it was given.
  const isSensitive = findSources(template.references, scope).some(({ sensitive }) => sensitive);
  const message = `${quote(text)} could not be rendered${isSensitive ? '' : `: ${reason}`}.`;
  return new Refusal('invalid', { code: 'invalid_template', message });
}

export function undefinedValue(text: string, reference: Reference | undefined, scope: Scope): Refusal {
  const problem: Problem = {
    code: 'undefined_value',
    message: `${quote(text)} is undefined.`,
    hint: 'Add "| default: …" if it may be missing.',
  };
  const [namespace] = reference ? findNamespaces(reference, scope) : [];
  if (namespace?.name !== undefined && !Object.hasOwn(namespace.values, namespace.name)) {
    const names = Object.keys(namespace.values);
    problem.hint = didYouMean(namespace.name, names) ?? problem.hint;
    if (reference?.root === 'grains')
      problem.message += ` The outputs of "${reference.keys[0] ?? ''}": ${listNames(names)}.`;
  }
  return new Refusal('invalid', problem);
}

export function tooSlow(source: string): Refusal {
  return new Refusal('invalid', {
    code: 'template_too_slow',
    message: `With ${quote(source)}, the templates of one grain or output take more than ${formatCount(LIMITS.stepsPerGrain)} steps.`,
    hint: 'Shorten their loops, or have a grain compute the value and output it.',
  });
}

export function tooLarge(source: string): Refusal {
  const message = `Rendering ${quote(source)} makes more than ${formatCount(LIMITS.renderedCharacters)} characters.`;
  return new Refusal('invalid', { code: 'template_too_large', message });
}

export function quote(source: string): string {
  return source.length > 200 ? `${source.slice(0, 200).toWellFormed()}…` : source;
}
