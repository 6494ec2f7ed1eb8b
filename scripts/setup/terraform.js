/**
 * Both programs of the Terraform grain. The tests use Terraform's `local` provider with either.
 * @type {import('./tools.js').Tool[]}
 */
export const TESTED_TERRAFORMS = [
  {
    name: 'terraform',
    directory: 'terraform',
    program: 'terraform',
    // Asking for the version would look for a newer one over the network.
    versionOption: '-help',
    sources: ['conda-forge'],
    condaExtras: ['terraform-provider-local'],
  },
  { name: 'opentofu', directory: 'opentofu', program: 'tofu', sources: ['conda-forge'] },
];

/** @type {import('./tools.js').Tool} */
export const TERRAGRUNT = {
  name: 'terragrunt',
  directory: 'terragrunt',
  program: 'terragrunt',
  sources: ['conda-forge'],
};
