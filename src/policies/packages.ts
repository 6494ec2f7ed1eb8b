/** A policy's package decides when it is evaluated, and which of its rules are the answer. */
export const PACKAGES = {
  'torque.consumption': ['result'],
  'torque.environment': ['result'],
  'torque.terraform_plan': ['deny', 'result'],
  'grainyard.ansible_hosts': ['deny'],
} as const;

export type PackageName = keyof typeof PACKAGES;

export function isPackageName(name: string): name is PackageName {
  return Object.hasOwn(PACKAGES, name);
}
