{{- define "traceq.labels" -}}
app.kubernetes.io/name: traceq
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}
