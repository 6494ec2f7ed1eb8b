- name: Leave a note
  hosts: machine
  gather_facts: false
  tasks:
    - name: Ask the machine what it runs
      ansible.builtin.command: uname -sr
      register: system
      changed_when: false

    - name: Ask the agent for its name
      ansible.builtin.command: uname -n
      delegate_to: localhost
      register: agent
      changed_when: false

    - name: Write the note
      ansible.builtin.copy:
        dest: '~/{{ note }}'
        content: "Written from {{ agent.stdout }}.\n"
        mode: '0644'
      register: written

    - name: Export outputs
      torque.collections.export_torque_outputs:
        outputs:
          system: '{{ system.stdout }}'
          path: '{{ written.dest }}'
