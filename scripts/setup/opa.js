/**
 * Open Policy Agent, which evaluates Rego policies.
 * @type {import('./tools.js').Tool}
 */
export const OPA = {
  name: 'opa',
  directory: 'opa',
  program: 'opa',
  versionOption: 'version',
  sources: ['conda-forge'],
};
