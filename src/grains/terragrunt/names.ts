export const CONFIG_FILES = ['terragrunt.hcl', 'terragrunt.hcl.json'];

/** The folder in a unit where Terragrunt assembles its module. */
export const CACHE = '.terragrunt-cache';
