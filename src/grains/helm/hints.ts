import { hintAt } from '../cluster/hints.ts';

const HINTS: [RegExp, string][] = [
  [/unknown flag: --labels/, 'The agent needs Helm 3.13 or later.'],
  [
    /unknown (shorthand )?flag|requires \d arguments|expected at most/,
    'Check "command-arguments" against "helm upgrade --help" on the agent.',
  ],
  [
    /missing in charts\/ directory/,
    'Add "commands: [dep up PATH]", with the chart\'s path from the root of the repository.',
  ],
  [
    /no repository definition for/,
    'Add "repo add NAME URL" to "commands", before the one that fetches dependencies.',
  ],
  [
    /Chart\.yaml file is missing/,
    'source.path names the folder that holds Chart.yaml, from the root of the repository.',
  ],
  [
    /exists and cannot be imported/,
    'Another release or a person made that object. Name the chart\'s objects after {{ .Release.Name }}, or use another "target-namespace".',
  ],
  [
    /cannot re-?use a name/,
    'Another release took the name just now. Leave out "release", or put {{ envId | downcase }} in it.',
  ],
  [
    /namespaces "[^"]*" not found/,
    'Create the namespace first, or add --create-namespace to "command-arguments".',
  ],
  [
    /values don't meet the specifications|wrong type for value|incompatible types for comparison/,
    'Inputs are typed as "helm --set" types them. To keep digits or "true" as text, put the value in a map.',
  ],
  [
    /execution error at|nil pointer evaluating/,
    'The chart needs a value that it did not get. Set it under "inputs" or in a values file.',
  ],
  [/YAML parse error on/, 'A template gave invalid YAML. If it prints a value, add "| quote" there.'],
  [/HTTP response to HTTPS client/, 'The registry has no TLS. Add --plain-http to "command-arguments".'],
  [
    /401 Unauthorized|403 Forbidden|status code 40[13]|credential not found|pull access denied|authorization failed/,
    'Put HELM_REPO_USERNAME and HELM_REPO_PASSWORD in a generic credential, and list it under "authentication".',
  ],
  [
    /not a valid chart repository|failed to (fetch|download|perform)|no chart (name|version) found|not found in .* (repository|index)|(locate|find) (any|a) (tags|version)/,
    'Check the source\'s address, the chart\'s name and "chart-version", and that the agent can reach that server.',
  ],
  [
    /timed out waiting|context deadline exceeded|not ready/,
    'An object or a hook was not ready in time. "kubectl get events" in the namespace says why. To wait longer, add --timeout to "command-arguments".',
  ],
  [
    /(pre|post)-(install|upgrade|delete)\b.*fail|failed (pre|post)-/,
    'One of the chart\'s hooks failed. Its Job\'s pod has the log: "kubectl logs job/NAME".',
  ],
];

export function hintAtHelm(output: string): string | undefined {
  const error = output.slice(Math.max(0, output.lastIndexOf('\nError: ')));
  return HINTS.find(([pattern]) => pattern.test(error))?.[1] ?? hintAt(error);
}
