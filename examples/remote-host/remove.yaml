- name: Remove the note
  hosts: machine
  gather_facts: false
  tasks:
    - name: Remove the note
      ansible.builtin.file:
        path: '~/{{ note }}'
        state: absent
