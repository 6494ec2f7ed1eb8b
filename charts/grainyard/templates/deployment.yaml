{{- $scheme := ternary "HTTPS" "HTTP" (not (empty .Values.tlsSecret)) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  labels: &labels
    app.kubernetes.io/name: grainyard
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
spec:
  replicas: {{ .Values.replicas }}
  # Two releases must not share a database. Agents keep their runs going meanwhile.
  strategy: { type: Recreate }
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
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
        - name: server
          image: {{ required "Set image to one built from Grainyard's Dockerfile." .Values.image | quote }}
          args: [serve, --port, {{ .Values.port | quote }}, --concurrency, '0', --data-dir, /var/lib/grainyard]
          {{- $secret := required "Set existingSecret to the name of the Secret with the server's settings." .Values.existingSecret }}
          envFrom:
            - secretRef: { name: {{ quote $secret }} }
          env:
            # Without these, the server would make its own, and lose them with its pod.
            {{- range list "DATABASE_URL" "GRAINYARD_SECRET_KEY" "GRAINYARD_ADMIN_TOKEN" }}
            - name: {{ . }}
              valueFrom: { secretKeyRef: { name: {{ quote $secret }}, key: {{ . }} } }
            {{- end }}
            {{- if .Values.tlsSecret }}
            - { name: GRAINYARD_TLS_CERT, value: /etc/grainyard-tls/tls.crt }
            - { name: GRAINYARD_TLS_KEY, value: /etc/grainyard-tls/tls.key }
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - { name: {{ quote $name }}, value: {{ quote $value }} }
            {{- end }}
          ports:
            - { name: web, containerPort: {{ .Values.port }} }
          # Migrations run before the port opens.
          startupProbe:
            httpGet: { path: /healthz, port: web, scheme: {{ $scheme }} }
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: { path: /healthz, port: web, scheme: {{ $scheme }} }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: web, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/grainyard }
            {{- if .Values.tlsSecret }}
            - { name: tls, mountPath: /etc/grainyard-tls, readOnly: true }
            {{- end }}
      volumes:
        # It holds only mirrors of repositories, which are fetched again.
        - { name: data, emptyDir: {} }
        {{- with .Values.tlsSecret }}
        - { name: tls, secret: { secretName: {{ quote . }} } }
        {{- end }}
