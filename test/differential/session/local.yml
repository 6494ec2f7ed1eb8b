# As changes.yml, for the modules of a local connection. `parent` says whether a loaded Python forked the module.
- hosts: localhost
  gather_facts: false
  tasks:
    - &parent
      name: parent
      shell: cat "/proc/$(cut -d' ' -f4 /proc/$PPID/stat)/comm"
    - process:
    - { name: Second task, process: {} }
    - { name: With a variable, process: {}, environment: { WORD: "it's $HOME" } }
    - { name: With a plugin's variable, process: { crash: "{{ lookup('setenv', 'WORD') }}" } }
    - { name: With a setting, process: { crash: "{{ lookup('setenv', 'ANSIBLE_WORD') }}" } }
    - { name: With a name that dash drops, process: { crash: "{{ lookup('setenv', 'ANSIBLE_A-B') }}" } }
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
    - file: { path: nested, mode: '755' }
    - *parent
    - { <<: *parent, timeout: 30 }
    - shell: |
        folder=$({{ ansible_playbook_python }} -c 'import site; print(site.getusersitepackages())')
        mkdir -p "$folder" && echo 'import sys; sys.patch_level = 2' >"$folder/upgrade.pth"
    - { name: At the end, process: {} }
    - *parent
