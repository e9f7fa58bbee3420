apiVersion: v2
name: traceq
description: Stateless traceqd replicas over shared trace and index volumes
type: application
version: 0.1.0
appVersion: 0.1.0
