import { expect, test } from 'vitest';
import { credentialTexts } from '../../../src/protocol/credentials.ts';
import { prepareJob } from '../../support/kubernetes/grain.ts';

function kubeconfig(user: object, cluster: object = {}) {
  return JSON.stringify({
    clusters: [{ name: 'a', cluster: { server: 'https://127.0.0.1:1', ...cluster } }],
    users: [{ name: 'a', user }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
  });
}

/** With the input `x`. */
function prepare(spec: object, data: string, fromMember?: true) {
  const scope = { inputs: { x: { data, supplied: true, sensitive: false, fromMember } } };
  return prepareJob({
    kind: 'kubernetes',
    spec: { source: { path: 'k8s' }, ...spec },
    inputs: { x: '' },
    scope,
  });
}

test.each<[string, object, object?]>([
  ['"exec"', { exec: { command: 'login' } }],
  ['"Exec"', { Exec: { command: 'login' } }],
  ['"auth-provider"', { 'auth-provider': { name: 'oidc' } }],
  ['"tokenFile"', { tokenFile: 'token' }],
  ['"client-key"', { 'client-key': 'key.pem' }],
  ['"certificate-authority"', {}, { 'certificate-authority': 'ca.pem' }],
  ['a server without https://', {}, { server: 'http://127.0.0.1:1' }],
])("only a Space Member's kubeconfig may not have %s", (words, user, cluster) => {
  const spec = { kubeconfig: '{{ .inputs.x }}' };
  expect(() => prepare(spec, kubeconfig(user, cluster), true)).toThrow(`may not have ${words}`);
  expect(prepare(spec, kubeconfig(user, cluster))).toMatchObject({ cluster: { connection: { user } } });
});

test("a Space Member's kubeconfig may have a token", () => {
  expect(prepare({ kubeconfig: '{{ .inputs.x }}' }, kubeconfig({ token: 'abc' }), true)).toMatchObject({
    cluster: { connection: { user: { token: 'abc' } } },
  });
});

test.each([
  [{ kubeconfig: '{{ .inputs.x }}' }, '', 'is not a kubeconfig'],
  [{ kubeconfig: '{{ .inputs.x }}' }, '~/.kube/config', 'is not a kubeconfig'],
  [{ 'target-namespace': '{{ .inputs.x }}' }, '--all', 'cannot be the name of a namespace'],
  [{ 'env-vars': { KUBECONFIG: 'config' } }, '', "cannot choose the grain's cluster"],
  [{ 'env-vars': { '{{ .inputs.x }}': 'a' } }, 'KUBERC', 'changes how kubectl'],
  [
    { agent: { kubernetes: { permissions: { 'secret-name': '{{ .inputs.x }}' } } } },
    'other',
    'may not choose',
  ],
  [{ source: null }, '', 'needs a \\"source\\"'],
])('%j with %j is refused', (spec, data, words) => {
  expect(() => prepare(spec, data, true)).toThrow(words);
});

test('target-namespace outranks namespace, unless it is empty', () => {
  const spec = { namespace: 'older', 'target-namespace': '{{ .inputs.x }}' };
  expect(prepare(spec, 'newer')).toMatchObject({ cluster: { namespace: 'newer' } });
  expect(prepare(spec, '')).toMatchObject({ cluster: { namespace: 'older' } });
});

test('only the secret parts of a kubeconfig are masked', () => {
  const env = [
    { name: 'AWS_REGION', value: 'eu-west-1' },
    { name: 'AWS_SECRET_ACCESS_KEY', value: 'three' },
  ];
  const user = { token: 'one', 'client-key-data': 'two', username: 'me', exec: { env } };
  expect(credentialTexts({ type: 'kubernetes', kubeconfig: kubeconfig(user) })).toEqual([
    'one',
    'two',
    'three',
  ]);
});
