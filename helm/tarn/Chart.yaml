apiVersion: v2
name: tarn
description: Every data catalog a team owns, behind one gRPC API
type: application
version: 0.1.0
appVersion: 0.1.0
# For the sleep before a pod stops.
kubeVersion: ">=1.30.0-0"
keywords: [data-catalog, metadata, lineage]
