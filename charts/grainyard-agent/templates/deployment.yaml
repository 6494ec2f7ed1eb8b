apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  labels: &labels
    app.kubernetes.io/name: grainyard-agent
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
spec:
  replicas: 1
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      # A Service named grainyard would set GRAINYARD_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      securityContext: {{ toJson .Values.securityContext }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      imagePullSecrets:
        {{- range .Values.imagePullSecrets }}
        - name: {{ quote . }}
        {{- end }}
      containers:
        - name: agent
          image: {{ .Values.image | quote }}
          args:
            - agent
            - --server={{ required "Set server to the server's HTTPS address." .Values.server }}
            - --executor=kubernetes
            - --kubernetes-config=/etc/grainyard/runs.yaml
            - --concurrency={{ .Values.concurrency }}
            - --data-dir=/var/lib/grainyard
          envFrom:
            - secretRef: { name: {{ required "Set existingSecret to the name of the Secret with GRAINYARD_AGENT_TOKEN." .Values.existingSecret | quote }} }
          env:
            {{- if .Values.caConfigMap }}
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/grainyard-ca/ca.crt }
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - { name: {{ quote $name }}, value: {{ quote $value }} }
            {{- end }}
          # Once it has reached the server and the cluster, the agent touches this file each time it looks at its Jobs.
          readinessProbe:
            exec: { command: [test, -e, /var/lib/grainyard/alive] }
            periodSeconds: 5
          livenessProbe:
            exec: { command: [sh, -c, 'test -z "$(find /var/lib/grainyard -name alive -mmin +5)"'] }
            periodSeconds: 30
            timeoutSeconds: 10
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/grainyard }
            - { name: config, mountPath: /etc/grainyard, readOnly: true }
            {{- if .Values.caConfigMap }}
            - { name: ca, mountPath: /etc/grainyard-ca, readOnly: true }
            {{- end }}
      volumes:
        - { name: data, emptyDir: {} }
        - { name: config, configMap: { name: {{ .Release.Name | quote }} } }
        {{- with .Values.caConfigMap }}
        - { name: ca, configMap: { name: {{ quote . }} } }
        {{- end }}
