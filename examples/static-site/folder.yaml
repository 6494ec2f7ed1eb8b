- name: Make a place to build in
  hosts: localhost
  gather_facts: false
  vars:
    # The same path each time, so that an update, a preview or a drift check finds the site.
    folder: "{{ lookup('ansible.builtin.env', 'TMPDIR') | default('/tmp', true) }}/grainyard-{{ environment_id }}"
  tasks:
    - name: Create the folder
      ansible.builtin.file:
        path: '{{ folder }}'
        state: directory
        mode: '0700'

    # Exported at once, so that on-destroy finds the folder whatever happens next.
    - name: Export its path
      torque.collections.export_torque_outputs:
        outputs:
          path: '{{ folder }}'

    - name: Create the site's root
      ansible.builtin.file:
        path: '{{ folder }}/site'
        state: directory
        mode: '0755'
