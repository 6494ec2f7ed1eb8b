- name: Pack the site
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write the checksum manifest
      ansible.builtin.template:
        src: SHA256SUMS.j2
        dest: '{{ folder }}/site/SHA256SUMS'
        mode: '0644'
      register: manifest

    - name: Remove the archive of an earlier deploy
      ansible.builtin.file:
        path: '{{ folder }}/site.tar.gz'
        state: absent
      when: manifest is changed

    - name: Create the archive
      ansible.builtin.command:
        argv: [tar, -czf, site.tar.gz, site]
        chdir: '{{ folder }}'
        creates: site.tar.gz

    - name: Measure it
      ansible.builtin.stat:
        path: '{{ folder }}/site.tar.gz'
        checksum_algorithm: sha256
      register: archive

    - name: Export what was built
      torque.collections.export_torque_outputs:
        outputs:
          # One expression, because ansible-core before 2.19 turns a number that stands alone into text.
          archive: "{{ {'path': archive.stat.path, 'bytes': archive.stat.size, 'sha256': archive.stat.checksum} }}"
