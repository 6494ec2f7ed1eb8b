- name: Make a place to build in
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create a fresh folder
      ansible.builtin.tempfile:
        state: directory
        prefix: 'grainyard-{{ environment_id }}-'
      register: folder

    # Exported at once, so that on-destroy finds the folder whatever happens next.
    - name: Export its path
      torque.collections.export_torque_outputs:
        outputs:
          path: '{{ folder.path }}'

    - name: Create the site's root
      ansible.builtin.file:
        path: '{{ folder.path }}/site'
        state: directory
        mode: '0755'
