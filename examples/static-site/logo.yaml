- name: Draw the logo
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Render an ear of wheat
      ansible.builtin.template:
        src: logo.svg.j2
        dest: '{{ folder }}/site/logo.svg'
        mode: '0644'

    - name: Export its name
      torque.collections.export_torque_outputs:
        outputs:
          file: logo.svg
