# Each change to the host is followed by a task that a process loaded earlier would get wrong.
- hosts: all
  gather_facts: false
  tasks:
    - process:
    - { name: Second task, process: {} }
    - { process: {}, environment: { WORD: "it's $HOME", LC_ALL: C } }
    - { process: {}, environment: { WORD: hush-hush }, become: true }
    - name: Variables in ps
      shell: for p in /proc/[0-9]*; do [ $p/ns/mnt -ef /proc/self/ns/mnt ] && cat $p/cmdline; done | grep -ac 'hush-[h]ush'
      become: true
      failed_when: false
    - { process: { crash: true }, ignore_errors: true }
    - { process: { signal: 9 }, ignore_errors: true }
    - { process: {}, become: true }
    - { process: {}, become: true, become_flags: -i }

    - copy: { dest: ~/.bashrc, content: "umask 027; ulimit -Sn 500; cd /srv; echo welcome; . ~/more\n" }
    - copy: { dest: ~/more, content: "export PATH=$PATH:/first\n" }
    - process:
    - copy: { dest: ~/more, content: "export PATH=$PATH:/second\n" }
    - { name: After a login script changed, process: {} }
    - file: { path: ~/.bashrc, state: absent }
    - process:

    - become: true
      block:
        - shell: echo 'late:x:4400:deploy,root' >>/etc/group; rm -f /etc/localtime; cp {{ zone }} /etc/localtime
          vars: { zone: /usr/share/zoneinfo/Asia/Tokyo }
          ignore_errors: true
        - { name: Root after a new group, process: {} }
    - { name: Before a new login, process: {} }
    - meta: reset_connection
    - { name: After a new login, process: {} }

    - { process: {}, become: true, become_user: app }
    # It refuses while that user has a process, and the other host of the comparison may have one for a moment.
    - {
        command: /usr/sbin/userdel app,
        become: true,
        register: removal,
        until: removal.rc == 0,
        retries: 100,
        delay: 0,
      }

    - command: /usr/bin/python3 -m venv --without-pip /run/home/venv
    - vars: { ansible_python_interpreter: /run/home/venv/bin/python }
      block:
        - process:
        - shell: cd ~/venv/lib/*/site-packages && echo 'import sys, platform; sys.patch_level = 2; platform.node()' >upgrade.pth
        - { name: After an upgrade, process: {} }
        - { raw: sudo hostname renamed }
        - { name: After a new host name, process: {} }
    - { ping: {}, vars: { ansible_python_interpreter: /none/python }, ignore_errors: true }

    - { command: timeout 3 tail -f /dev/null, timeout: 1, ignore_errors: true }
    - { name: After a time limit, command: echo next }

    - copy: { dest: /run/home/boot, content: first }
    - reboot:
        reboot_command: /bin/sh -c 'echo second >/run/home/boot; {{ disconnect }}'
        boot_time_command: cat /run/home/boot
    - { name: After a reboot, command: cat /run/home/boot }

    - { shell: "echo '' >/etc/sudoers", become: true }
    - { name: Without sudo, process: {}, become: true, ignore_errors: true }
