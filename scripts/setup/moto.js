/**
 * The imitation of AWS that the CloudFormation grain is tested against.
 * @type {import('./tools.js').Tool}
 */
export const MOTO = {
  name: 'moto',
  directory: 'moto',
  program: 'moto_server',
  versionOption: '--help',
  condaExtras: ['pyyaml', 'cfn-lint', 'docker-py'],
  sources: ['conda-forge'],
};
