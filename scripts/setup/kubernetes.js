/**
 * The control plane that tests run on loopback, kubectl and Helm.
 * @type {import('./tools.js').Tool}
 */
export const KUBERNETES = {
  directory: 'kubernetes',
  name: 'kubernetes-server',
  program: 'kube-apiserver',
  condaExtras: ['etcd', 'kubernetes-client', 'kubernetes-helm'],
  sources: ['conda-forge'],
};
