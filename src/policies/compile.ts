import { z } from 'zod';
import type { RegoPolicy } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { findDataKeys } from './data-keys.ts';
import {
  CAPABILITIES_FILE,
  describeError,
  type OpaError,
  opaErrors,
  OpaFailure,
  POLICY_FILE,
  readPrinted,
  runOpa,
} from './opa.ts';
import { isPackageName, PACKAGES } from './packages.ts';

const MOST_ERRORS = 10;

export type Compiled = Pick<RegoPolicy, 'source' | 'packageName' | 'isV0' | 'dataKeys'>;

const terms = z.array(z.object({ value: z.unknown() }));
const parsedModule = z.object({
  package: z.object({ path: terms }),
  rules: z.array(z.object({ head: z.object({ ref: terms }) })).default([]),
});

/** Finds a file's version of Rego and its package. Refuses a file that could never be evaluated, or never object. */
export async function compilePolicy(path: string, source: string): Promise<Compiled> {
  try {
    const isV0 = await isOnlyV0(path, source);
    const { stdout } = await runOpa({ source, isV0, data: '{}' }, ['parse', '--format=json', POLICY_FILE]);
    const packageName = packageOf(path, readPrinted(stdout, parsedModule));
    // A file's own rules are under `data` too.
    const dataKeys = [...new Set(findDataKeys(JSON.parse(stdout)))].filter(
      (key) => !packageName.startsWith(`${key}.`),
    );
    return { source, isV0, packageName, dataKeys };
  } catch (error) {
    if (!(error instanceof OpaFailure)) throw error;
    const message = `"${path}" could not be compiled: ${error.message}.`;
    throw new Refusal('invalid', { code: 'policy_failed', path, message, hint: error.hint });
  }
}

async function isOnlyV0(path: string, source: string): Promise<boolean> {
  const asV1 = await check(source, false);
  if (asV1.length === 0) return false;
  const asV0 = await check(source, true);
  if (asV0.length === 0) return true;
  // The version in which the file gets further is the one that its author meant.
  const unparsed = (errors: OpaError[]): number =>
    errors.filter(({ code }) => code === 'rego_parse_error').length;
  const isV0 = unparsed(asV0) < unparsed(asV1);
  throw new Refusal(
    'invalid',
    (isV0 ? asV0 : asV1).slice(0, MOST_ERRORS).map((error) => ({
      ...{ code: 'invalid_rego', path, line: error.location?.row === 0 ? undefined : error.location?.row },
      message: `"${path}" does not compile as Rego ${isV0 ? 'v0' : 'v1'}: ${describeError(error)}.`,
    })),
  );
}

async function check(source: string, isV0: boolean): Promise<OpaError[]> {
  const args = ['check', '--format=json', '--capabilities', CAPABILITIES_FILE, POLICY_FILE];
  const { failed, stdout, stderr } = await runOpa({ source, isV0, data: '{}' }, args);
  return failed ? readPrinted(stdout || stderr, z.object({ errors: opaErrors })).errors : [];
}

function packageOf(path: string, module: z.infer<typeof parsedModule>): string {
  const name = module.package.path
    .slice(1)
    .map(({ value }) => String(value))
    .join('.');
  if (!isPackageName(name)) {
    throw new Refusal('invalid', {
      ...{ code: 'unknown_package', path },
      message: `"${path}" is in the package ${name}, which Grainyard never evaluates.`,
      hint: `Use one of ${Object.keys(PACKAGES).join(', ')}.`,
    });
  }
  const answers: readonly unknown[] = PACKAGES[name];
  if (module.rules.some(({ head }) => answers.includes(head.ref[0]?.value))) return name;
  throw new Refusal('invalid', {
    ...{ code: 'rule_missing', path },
    message: `"${path}" has no rule "${answers.join('" or "')}", which is the answer of a policy in ${name}.`,
  });
}
