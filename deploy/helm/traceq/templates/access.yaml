apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "traceq.labels" . | nindent 4 }}
data:
  access: {{ .Values.access | quote }}
