- hosts: localhost
  gather_facts: false
  tasks:
    - { name: In another folder, process: {} }
    - file: { path: '{{ playbook_dir }}', mode: '600' }
    - { name: In a folder that cannot be entered, ping: {}, ignore_errors: true }
