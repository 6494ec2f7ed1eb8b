extends:
  - recommended
telemetry: off
rules:
  no-invalid-schema-examples: error
  # Torque's paths overlap, as in environments/force/{id} and environments/{id}/runs.
  no-ambiguous-paths: off
  # The health checks refuse nobody.
  operation-4xx-response: off
