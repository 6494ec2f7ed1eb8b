/**
 * For the tests of repositories with large files.
 * @type {import('./tools.js').Tool}
 */
export const GIT_LFS = {
  name: 'git-lfs',
  directory: 'git-lfs',
  program: 'git-lfs',
  sources: ['conda-forge'],
};
