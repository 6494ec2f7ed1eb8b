import type { Tree } from '../../support/grain.ts';

export const CONFIG_MAP = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  annotations:
data:
  greeting: {{ .Values.greeting | quote }}
  chart: {{ .Chart.Version }}
  values: {{ toJson .Values | b64enc }}
`;

/** The files of a chart in the folder `chart`. With `extra: NAME` it has a second ConfigMap. */
export function chartFiles(templates: Record<string, string> = {}, version = '1.0.0'): Tree {
  const all = {
    'config.yaml': CONFIG_MAP,
    'extra.yaml':
      '{{ with .Values.extra }}{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }}}}{{ end }}',
    ...templates,
  };
  return {
    'chart/Chart.yaml': `apiVersion: v2\nname: app\nversion: ${version}\n`,
    'chart/values.yaml': 'greeting: hello\n',
    ...Object.fromEntries(Object.entries(all).map(([name, text]) => [`chart/templates/${name}`, text])),
  };
}
