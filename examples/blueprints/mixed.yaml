spec_version: 2
description: >-
  Every kind of grain in one graph, with no cloud. Terraform makes a stand-in for a machine, a nested blueprint configures
  it with Ansible, and a shell grain checks the result. Needs Terraform or OpenTofu.

inputs:
  greeting:
    default: Hello from a mixed blueprint
  check:
    description: Whether to check the machine afterwards.
    default: 'true'
    allowed-values: ['true', 'false']

outputs:
  folder:
    value: '{{ .grains.machine.outputs.folder }}'
  words:
    value: '{{ .grains.check.outputs.words }}'

grains:
  machine:
    kind: terraform
    spec:
      source: { path: mixed/machine }
      inputs:
        - name: 'grainyard-{{ envId }}'
      outputs: [address, folder]

  setup:
    kind: blueprint
    depends-on: machine
    spec:
      source: { path: mixed/setup.yaml }
      inputs:
        - _: '{{ .grains.machine.outputs }}'
        - greeting: '{{ .inputs.greeting }}'

  check:
    kind: shell
    depends-on: setup
    when: '{{ .inputs.check }}'
    spec:
      activities:
        deploy:
          commands:
            - name: count
              command: |
                test "$(cat {{ .grains.setup.outputs.file }})" = {{ .inputs.greeting }} || exit 1
                export words=$(wc -w < {{ .grains.setup.outputs.file }})
              outputs: [words]
        destroy:
          commands:
            - test -f {{ .grains.setup.outputs.file }}
