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

/**
 * The second release of Helm that the Helm grain is tested with. The control plane comes with Helm 4.
 * @type {import('./tools.js').Tool}
 */
export const HELM_3 = {
  directory: 'helm-3',
  name: 'kubernetes-helm',
  version: '3',
  program: 'helm',
  versionOption: 'version',
  sources: ['conda-forge'],
};
