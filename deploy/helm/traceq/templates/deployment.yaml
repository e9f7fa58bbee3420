apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "traceq.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "traceq.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "traceq.labels" . | nindent 8 }}
      {{- if .Values.metricsPort }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ .Values.metricsPort | quote }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "traceq.labels" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ int64 .Values.runAsUser }}
        runAsGroup: {{ int64 .Values.runAsGroup }}
        supplementalGroups: {{ toJson .Values.supplementalGroups }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: traceqd
          image: {{ .Values.image | quote }}
          args:
            - --listen=0.0.0.0:{{ .Values.port }}
            - --index-size={{ .Values.indexSize }}
            - --access=/etc/traceq/access
            - --tokens=/etc/traceq/tokens
            - --tls-cert=/etc/traceq/tls.crt
            - --tls-key=/etc/traceq/tls.key
            {{- if .Values.clientCertificates }}
            - --client-ca=/etc/traceq/ca.crt
            {{- end }}
            {{- if .Values.metricsPort }}
            - --metrics=0.0.0.0:{{ .Values.metricsPort }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: {{ .Values.port }}}
            {{- if .Values.metricsPort }}
            - {name: metrics, containerPort: {{ .Values.metricsPort }}}
            {{- end }}
          # Through the private socket, since TCP needs an identity.
          readinessProbe:
            exec: {command: [traceq, health]}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [traceq, health]}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: traces, mountPath: /traces, readOnly: true}
            - {name: index, mountPath: /index}
            - {name: settings, mountPath: /etc/traceq, readOnly: true}
            - {name: socket, mountPath: /run/traceq}
      volumes:
        - name: traces
          persistentVolumeClaim: {claimName: {{ .Values.tracesClaim | quote }}, readOnly: true}
        - name: index
          persistentVolumeClaim: {claimName: {{ .Values.indexClaim | quote }}}
        - name: settings
          projected:
            defaultMode: 0444
            sources:
              - configMap: {name: {{ .Release.Name }}}
              - secret: {name: {{ .Values.tokensSecret | quote }}}
              - secret: {name: {{ .Values.tlsSecret | quote }}}
        - name: socket
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
