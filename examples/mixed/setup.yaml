spec_version: 2
description: Writes a greeting on a machine. It is nested by the blueprint "mixed".

inputs:
  address:
  folder:
  greeting:

outputs:
  file:
    value: '{{ .grains.greeting.outputs.file }}'

grains:
  greeting:
    kind: ansible
    spec:
      source: { path: mixed/greeting.yaml }
      inventory-file: &inventory
        machines:
          hosts:
            '{{ .inputs.address }}':
      inputs:
        - folder: '{{ .inputs.folder }}'
        - greeting: '{{ .inputs.greeting }}'
      on-destroy:
        source: { path: mixed/remove-greeting.yaml }
        inventory-file: *inventory
        inputs:
          - folder: '{{ .inputs.folder }}'
