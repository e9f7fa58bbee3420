# Headless, so that clients see each replica and spread their calls.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "traceq.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "traceq.labels" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.port }}, targetPort: grpc}
