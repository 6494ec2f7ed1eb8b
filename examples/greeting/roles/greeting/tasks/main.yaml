- name: Export the greeting
  torque.collections.export_torque_outputs:
    outputs:
      greeting: "{{ lookup('ansible.builtin.template', 'greeting.j2') | trim }}"
