apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
{{- $namespaces := prepend (.Values.runs.allow.namespaces | default list) (.Values.runs.namespace | default .Release.Namespace) }}
{{- range uniq $namespaces }}
---
# Runs have this account unless they name another. It has no rights, and their pods get no token for it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $.Release.Name }}-runner
  namespace: {{ quote . }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $.Release.Name | quote }}
  namespace: {{ quote . }}
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, get, list, patch, delete] }
  - { apiGroups: [''], resources: [pods, events], verbs: [list] }
  # Kubernetes deletes each Secret with its Job.
  - { apiGroups: [''], resources: [secrets], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $.Release.Name | quote }}
  namespace: {{ quote . }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $.Release.Name | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.Release.Name | quote }}, namespace: {{ $.Release.Namespace | quote }} }
{{- end }}
