spec_version: 2
description: >-
  Reads a value from an Ansible Vault file. A script writes the vault's password to a file before the playbook starts.

inputs:
  vault_password:
    type: string
    description: The example's vault opens with "open sesame". Keep a real password in a sensitive parameter.
    sensitive: true
    default: open sesame

outputs:
  recipe:
    value: '{{ .grains.reader.outputs.recipe }}'

grains:
  reader:
    kind: ansible
    spec:
      source:
        path: vault/read.yaml
      scripts:
        pre-ansible-run:
          source:
            path: vault/write-password.sh
      # Not in "arguments", which other users of the agent's machine can see in its list of processes.
      env-vars:
        - VAULT_PASSWORD: '{{ .inputs.vault_password }}'
      command-arguments: --vault-password-file ~/.vault-password
      outputs:
        - recipe
