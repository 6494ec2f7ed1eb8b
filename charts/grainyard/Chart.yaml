apiVersion: v2
name: grainyard
description: Grainyard's server, on a Postgres of your own
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
