- name: Write the stylesheet
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Render it in the accent colour
      ansible.builtin.template:
        src: site.css.j2
        dest: '{{ folder }}/site/site.css'
        mode: '0644'

    - name: Export its name
      torque.collections.export_torque_outputs:
        outputs:
          file: site.css
