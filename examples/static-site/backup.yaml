- name: Keep a copy of the site
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create the folder for copies
      ansible.builtin.file:
        path: '{{ folder }}/backups'
        state: directory
        mode: '0755'

    - name: Copy the archive
      ansible.builtin.copy:
        src: '{{ folder }}/site.tar.gz'
        dest: '{{ folder }}/backups/{{ label }}.tar.gz'
        mode: '0644'

    - name: Export its path
      torque.collections.export_torque_outputs:
        outputs:
          file: '{{ folder }}/backups/{{ label }}.tar.gz'
