{{- $image := required "Set image to one built from Grainyard's Dockerfile." .Values.image }}
{{- $defaults := dict "image" $image "imagePullSecrets" .Values.imagePullSecrets "namespace" .Release.Namespace "serviceAccount" (print .Release.Name "-runner") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
data:
  runs.yaml: {{ mergeOverwrite $defaults .Values.runs | toYaml | quote }}
