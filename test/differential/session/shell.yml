# For a run whose `executable` is bash: Ansible starts even this task's `/bin/sh` with that.
- hosts: localhost
  gather_facts: false
  tasks:
    - { process: {}, vars: { ansible_shell_executable: /bin/sh } }
