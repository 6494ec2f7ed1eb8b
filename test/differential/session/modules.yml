# A module that could change the machine that runs the tests is in check mode. Some fail, for lack of a program.
- hosts: all
  become: true
  gather_facts: false
  ignore_errors: true
  tasks:
    - ping:
    - setup: { gather_subset: ['!all', '!min', platform, user, python] }
    - gather_facts: { gather_subset: ['!all', '!min', distribution] }
    - file: { path: /srv/app, state: directory, owner: deploy }
    - copy: { src: parts, dest: /srv/app }
    - copy: { content: "it's \"$HOME\" \\ UEsDB ü\n", dest: /srv/app/odd name }
      become: false
    - template: { src: files/page.j2, dest: /srv/app/page, mode: '640' }
      diff: true
    - lineinfile: { path: /srv/app/page, line: added }
      diff: true
    - blockinfile: { path: /srv/app/page, block: block }
    - replace: { path: /srv/app/page, regexp: added, replace: replaced }
    - stat: { path: /srv/app/page }
    - find: { paths: /srv/app, patterns: page }
    - slurp: { src: /srv/app/page }
    - fetch: { src: /srv/app/odd name, dest: fetched, flat: true }
      become: false
    - debug: { msg: "{{ lookup('file', 'fetched') }}" }
    - assemble: { src: /srv/app/parts, dest: /srv/app/whole }
    - command: tar -cf /run/parts.tar --mtime=@0 -C /srv/app parts/1
    - unarchive: { src: /run/parts.tar, dest: /srv, remote_src: true }
    - tempfile: { path: /run, prefix: tmp }
    - shell: echo out; echo error >&2; exit 4
    - raw: echo raw
      become: false
    - script: hello.sh word
    - get_url: { url: 'file:///srv/app/whole', dest: /srv/app/download }
    - uri: { url: 'file:///srv/app/whole', status_code: -1 }
    - wait_for: { path: /srv/app/whole, search_regex: two }
    - wait_for_connection:
    - group: { name: staff2, gid: 4300 }
    - user: { name: visitor, uid: 4301, group: staff2, create_home: false }
    - getent: { database: passwd, key: visitor }
    - known_hosts:
        path: /srv/app/known
        name: example.com
        key: example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    - git: { repo: /srv/none, dest: /run/clone }
    - yum_repository: { name: local, description: Local, baseurl: 'file:///srv', reposdir: /srv/app }
    - command: echo later
      async: 60
      poll: 0
      register: job
    - async_status: { jid: '{{ job.ansible_job_id }}' }
      register: status
      until: status.finished
      retries: 300
      delay: 0
    - acme.tools.say: { text: hello }
    - process:
    - check_mode: true
      block:
        - package_facts: { manager: rpm }
        - service_facts:
        - debconf: { name: none }
        - dpkg_selections: { name: bash, selection: hold }
        - hostname: { name: other, use: debian }
        - cron: { name: job, job: 'true' }
        - pip: { name: none, executable: /srv/none }
        - apt: { name: bash }
        - service: { name: none, state: started }
        - sysvinit: { name: none, state: started }
        - iptables: { chain: NONE }
        - expect: { command: 'true', responses: { a: b } }
        - subversion: { repo: 'file:///srv/none', dest: /run/svn }
