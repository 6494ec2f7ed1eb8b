apiVersion: v2
name: grainyard-agent
description: A Grainyard agent that gives each run a Job
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
