- name: Remove what was built
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Delete each path
      ansible.builtin.file:
        path: '{{ item }}'
        state: absent
      loop: '{{ paths | select | list }}'
