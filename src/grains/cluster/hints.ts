const HINTS: [RegExp, string][] = [
  [
    /Unauthorized|must be logged in|provide credentials|Please enter Username/,
    "The cluster does not accept the kubeconfig's token or certificate, which may have expired. Renew it and try again.",
  ],
  [
    /getting credentials: exec/,
    'The kubeconfig runs a program to log in. Install it on the agent, and list the credential that it needs under "authentication".',
  ],
  [
    /unable to read (certificate-authority|client-cert|client-key)|failed to read token file/,
    'The kubeconfig names a file that the agent lacks. "kubectl config view --minify --flatten" puts the files in it.',
  ],
  [
    /x509:/,
    "The server's certificate does not match the kubeconfig's certificate-authority-data or address.",
  ],
  [
    /connection refused|was refused|no such host|i\/o timeout|no route to host|Client\.Timeout/,
    "Check that the cluster is running, and that the agent can reach the kubeconfig's server.",
  ],
  [
    /namespaces "[^"]*" not found/,
    'Create the namespace first, or give the grain a "target-namespace" that exists.',
  ],
  [/is forbidden: User/, "Grant that user the right with a RoleBinding, or use another user's kubeconfig."],
  [
    /no matches for kind/,
    'Check its apiVersion. For a custom resource, install the CustomResourceDefinition first.',
  ],
  [
    /Apply failed with \d+ conflict/,
    'Someone else has set that field of an object that the grain did not make. Give the object another name, or drop the field.',
  ],
  [/expected string, got/, 'Put the value in quotes, so that it stays text.'],
  [/field not declared in schema|unknown field/, "Check the field's spelling and indentation."],
  [
    /timed out waiting for the condition on/,
    'A finalizer may be holding the object. "kubectl describe" shows it, and the controller that should remove it.',
  ],
  [
    /field is immutable|updates to statefulset spec/,
    'Kubernetes cannot change that field. Give the object a new name, or delete it by hand and reconcile.',
  ],
];

/** For what kubectl or Helm printed as it failed. */
export function hintAt(output: string): string | undefined {
  return HINTS.find(([pattern]) => pattern.test(output))?.[1];
}
