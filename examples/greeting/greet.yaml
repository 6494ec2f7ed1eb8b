- name: Greet a guest
  hosts: localhost
  gather_facts: false
  roles:
    - greeting
