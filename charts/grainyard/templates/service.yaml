apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
spec:
  selector:
    app.kubernetes.io/name: grainyard
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
  ports:
    - { name: web, port: {{ if .Values.tlsSecret }}443{{ else }}80{{ end }}, targetPort: web }
