spec_version: 2
description: >-
  Logs in to a machine of yours over SSH, leaves a note in the user's home and reports what the machine runs.
  Teardown removes the note. Needs an ssh credential with a username, and Python on that machine.

inputs:
  address:
    type: string
    description: The machine's name or IP address, as the agent reaches it.
    pattern: '^[A-Za-z0-9:][A-Za-z0-9._:-]*$'
    validation-description: A host name or an IP address.
  port:
    type: string
    default: '22'
    pattern: '^[0-9]{1,5}$'
    validation-description: A port number.
  login:
    type: credentials
    description: An ssh credential that the machine accepts.

outputs:
  system:
    value: '{{ .grains.note.outputs.system }}'
    quick: true
  note:
    value: '{{ .grains.note.outputs.path }}'

grains:
  note:
    kind: ansible
    spec:
      source:
        path: remote-host/write.yaml
      authentication:
        - '{{ .inputs.login }}'
      inventory-file: &inventory
        all:
          hosts:
            machine:
              ansible_host: '{{ .inputs.address }}'
              ansible_port: '{{ .inputs.port }}'
      inputs: &inputs
        - note: 'grainyard-{{ envId }}.txt'
      outputs:
        - system
        - path
      on-destroy:
        source:
          path: remote-host/remove.yaml
        inventory-file: *inventory
        inputs: *inputs
