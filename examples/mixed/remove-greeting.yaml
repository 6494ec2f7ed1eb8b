- hosts: machines
  gather_facts: false
  tasks:
    - name: Remove the greeting
      ansible.builtin.file:
        path: '{{ folder }}/greeting.txt'
        state: absent
