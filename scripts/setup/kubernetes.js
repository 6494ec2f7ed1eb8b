/**
 * The control plane that tests run on loopback, and Helm.
 * @type {import('./tools.js').Tool}
 */
export const KUBERNETES = {
  directory: 'kubernetes',
  name: 'kubernetes-server',
  program: 'kube-apiserver',
  condaExtras: ['etcd', 'kubernetes-helm'],
  sources: ['conda-forge'],
};
