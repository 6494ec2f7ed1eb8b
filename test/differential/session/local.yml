# As changes.yml, for the modules of a local connection. `parent` says whether a loaded Python forked the module.
- hosts: localhost
  gather_facts: false
  tasks:
    - &parent
      name: parent
      shell: cut -d" " -f4 /proc/$PPID/stat >~/parent; cat "/proc/$(cat ~/parent)/comm"
    - process:
    - { name: Second task, process: {} }
    - { name: With a variable, process: {}, environment: { WORD: "it's $HOME" } }
    - { name: With a plugin's variable, process: { crash: "{{ lookup('setenv', 'WORD') }}" } }
    - { name: With a setting, process: { crash: "{{ lookup('setenv', 'ANSIBLE_WORD') }}" } }
    - { process: { crash: true }, ignore_errors: true }
    - { process: { signal: 9 }, ignore_errors: true }
    - { process: { signal: 15 }, ignore_errors: true }
    - { command: cat, args: { stdin: "it's ü" } }
    - add_host: { name: '{{ item }}', groups: several, ansible_connection: local }
      loop: [one, two, three]

- import_playbook: nested/local.yml

- hosts: several
  gather_facts: false
  vars: { ansible_python_interpreter: '{{ ansible_playbook_python }}' }
  tasks:
    - { ping: { data: '{{ inventory_hostname }}' }, register: it, no_log: true }
    - assert: { that: it.ping == inventory_hostname }

- hosts: localhost
  gather_facts: false
  tasks:
    - *parent
    - shell: until [ -e ~/go ]; do sleep 0.05; done
      timeout: 1
      ignore_errors: true
      when: ending == 'late'
    - shell: |
        folder=$({{ ansible_playbook_python }} -c 'import site; print(site.getusersitepackages())')
        mkdir -p "$folder" && echo 'import sys; sys.patch_level = 2' >"$folder/upgrade.pth"
      when: ending == 'upgrade'
    - { name: At the end, process: {} }
    - shell: touch ~/go; while [ -e "/proc/$(cat ~/parent)" ]; do sleep 0.05; done
    - *parent
