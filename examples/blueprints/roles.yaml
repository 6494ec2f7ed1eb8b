spec_version: 2
description: Applies a role from the folder beside its playbook. An input outranks one of the role's defaults.

inputs:
  guest:
    type: string
    description: Whom to greet.
    default: world

outputs:
  greeting:
    value: '{{ .grains.greeter.outputs.greeting }}'

grains:
  greeter:
    kind: ansible
    spec:
      source:
        path: greeting/greet.yaml
      inputs:
        - greeting_guest: '{{ .inputs.guest }}'
      outputs:
        - greeting
