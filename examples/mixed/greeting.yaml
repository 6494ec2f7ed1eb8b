- hosts: machines
  gather_facts: false
  tasks:
    - name: Write the greeting
      ansible.builtin.copy:
        content: '{{ greeting }}'
        dest: '{{ folder }}/greeting.txt'
        mode: '0644'

    - name: Say where it is
      torque.collections.export_torque_outputs:
        outputs:
          file: '{{ folder }}/greeting.txt'
