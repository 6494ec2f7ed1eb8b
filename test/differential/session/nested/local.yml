- hosts: localhost
  gather_facts: false
  tasks:
    - { name: In another folder, process: {} }
