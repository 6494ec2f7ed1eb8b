- name: Write the pages
  hosts: localhost
  gather_facts: false
  vars:
    headings: '{{ [title] + topics }}'
    files: >-
      {{ ['index.html'] + range(1, topics | length + 1) | map('string') | map('regex_replace', '^(.+)$', 'topic-\1.html') | list }}
  tasks:
    - name: Render each page
      ansible.builtin.template:
        src: page.html.j2
        dest: '{{ folder }}/site/{{ item }}'
        mode: '0644'
      loop: '{{ files }}'
      loop_control:
        index_var: page

    - name: Export their names
      torque.collections.export_torque_outputs:
        outputs:
          files: '{{ files }}'
