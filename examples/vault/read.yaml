- name: Read the vault
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/recipe.vault
  tasks:
    - name: Export the recipe
      torque.collections.export_torque_outputs:
        outputs:
          recipe: '{{ recipe }}'
