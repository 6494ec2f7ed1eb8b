import { execa } from 'execa';
import { stringify } from 'yaml';
import { createRepository, type Files } from '../support/git.ts';

export interface Layout {
  files: Files;
  /** Where its author runs it, and the playbook from there. */
  folder?: string;
  playbook: string;
  args?: string[];
  /** By vault id. By hand they are in the ignored file `.vault-ID`. */
  vaults?: Record<string, string>;
  /** What the author installs first. */
  install?: string[][];
  /** Must turn up on a host, so that two runs which both did nothing do not pass. */
  proof: string;
}

export interface Ports {
  web: number;
  db: number;
}

const yaml = (...documents: object[]) => stringify(documents);
const write = (name: string, content: string, more = {}) => ({
  name: `Write ${name}`,
  copy: { content, dest: `/srv/${name}`, mode: '0640' },
  ...more,
});
const play = (hosts: string, more: object) => ({ hosts, become: true, gather_facts: false, ...more });
const hosts = ({ web, db }: Ports) =>
  `[web]\nweb1 ansible_port=${web}\n[db]\ndb1 ansible_port=${db}\n[all:vars]\nansible_host=127.0.0.1\nansible_python_interpreter=/usr/bin/python3\n`;
const role = (folder: string, name: string) => ({
  [`${folder}/meta/main.yml`]: 'dependencies: []',
  [`${folder}/defaults/main.yml`]: 'stage: unset',
  [`${folder}/templates/conf.j2`]: `${name} on {{ inventory_hostname }} in {{ stage }}\n`,
  [`${folder}/handlers/main.yml`]: yaml(write(`${name}.reloaded`, 'yes')),
  [`${folder}/tasks/main.yml`]: yaml({
    name: 'Configure',
    template: { src: 'conf.j2', dest: `/srv/${name}.conf`, owner: 'app', mode: '0600' },
    notify: `Write ${name}.reloaded`,
  }),
});

async function encrypt(text: string, id: string, password: string) {
  const { path } = await createRepository({ password });
  const options = ['encrypt', '--vault-id', `${id}@${path}/password`, '--output', '-'];
  return (await execa('ansible-vault', options, { input: text, stderr: 'ignore' })).stdout;
}

export const LAYOUTS: Record<string, (ports: Ports) => Layout | Promise<Layout>> = {
  "Ansible's sample layout": (ports) => ({
    playbook: 'site.yml',
    args: ['-i', 'staging'],
    proof: 'WEB1 as root',
    files: {
      staging: hosts(ports),
      'group_vars/web.yml': 'stage: of-the-group',
      'host_vars/db1.yml': 'stage: of-the-host',
      'filter_plugins/shout.py':
        "class FilterModule:\n    def filters(self):\n        return {'shout': str.upper}\n",
      ...role('roles/common', 'common'),
      'site.yml': yaml(play('all', { roles: ['common'] }), { import_playbook: 'web.yml' }),
      'web.yml': yaml(
        play('web', {
          tasks: [
            { name: 'Ask', command: 'id -un', register: 'who', changed_when: false },
            write('who', '{{ inventory_hostname | shout }} as {{ who.stdout }}'),
            write('never', '', { when: false }),
            { name: 'Publish', set_stats: { data: { user: '{{ who.stdout }}', ports: [80, 443] } } },
          ],
        }),
      ),
    },
  }),

  "Ansible's layout with a folder for each inventory": (ports) => ({
    playbook: 'site.yml',
    args: ['-i', 'inventories/staging', '--limit', 'db'],
    proof: 'common on db1 in staging',
    files: {
      'inventories/staging/hosts': hosts(ports),
      'inventories/staging/group_vars/all/main.yml': 'stage: staging',
      'inventories/production/group_vars/all/main.yml': 'stage: production',
      ...role('roles/common', 'common'),
      'site.yml': yaml(play('all', { roles: ['common'] })),
    },
  }),

  async "AWX's project layout"(ports) {
    const shared = await createRepository(role('.', 'shared'));
    const tools = await createRepository({
      'galaxy.yml': stringify({
        namespace: 'acme',
        name: 'tools',
        version: '1.0.0',
        readme: 'README.md',
        authors: ['Tests'],
      }),
      'README.md': '',
      ...role('roles/tool', 'tool'),
    });
    return {
      playbook: 'playbooks/site.yml',
      args: ['-i', 'hosts'],
      install: [
        ['role', 'install', '-r', 'roles/requirements.yml'],
        ['collection', 'install', '-r', 'collections/requirements.yml'],
      ],
      proof: 'tool on web1',
      files: {
        hosts: hosts(ports),
        'roles/requirements.yml': yaml({ name: 'shared', src: `git+file://${shared.path}`, version: 'main' }),
        'collections/requirements.yml': stringify({
          collections: [{ name: `file://${tools.path}`, type: 'git', version: 'main' }],
        }),
        'playbooks/site.yml': yaml(play('web', { roles: ['shared', 'acme.tools.tool'] })),
      },
    };
  },

  'a collection with playbooks': (ports) => ({
    playbook: 'collections/ansible_collections/acme/app/playbooks/deploy.yml',
    proof: 'server on web1',
    files: {
      'ansible.cfg': '[defaults]\ninventory = hosts\ncollections_path = collections\n',
      hosts: hosts(ports),
      ...role('collections/ansible_collections/acme/app/roles/server', 'server'),
      'collections/ansible_collections/acme/app/playbooks/deploy.yml': yaml(
        play('web', { roles: ['acme.app.server'] }),
      ),
    },
  }),

  'a project in a sub-folder of a monorepo': (ports) => ({
    folder: 'ops',
    playbook: 'plays/web/site.yml',
    args: ['-e', '@../settings.yml'],
    proof: 'app on web1 in shared',
    files: {
      'ansible.cfg': '[defaults]\ninventory = none\n',
      'settings.yml': 'stage: shared',
      'ops/ansible.cfg': '[defaults]\nroles_path = lib\ninventory = ./inventory\n',
      'ops/inventory/hosts': hosts(ports),
      ...role('ops/lib/app', 'app'),
      'ops/plays/web/site.yml': yaml(play('web', { roles: ['app'] })),
    },
  }),

  'a dynamic inventory': ({ web, db }) => ({
    playbook: 'site.yml',
    args: ['-i', 'inventory'],
    proof: 'db1 is in tier_back',
    files: {
      // It reads its data from the working directory.
      'inventory/1-cloud': '#!/bin/sh\ncat data/machines.json\n',
      'data/machines.json': JSON.stringify({
        cloud: {
          hosts: ['web1', 'db1'],
          vars: { ansible_host: '127.0.0.1', ansible_python_interpreter: '/usr/bin/python3' },
        },
        _meta: {
          hostvars: { web1: { ansible_port: web, tier: 'front' }, db1: { ansible_port: db, tier: 'back' } },
        },
      }),
      'inventory/2-groups.yml': stringify({
        plugin: 'constructed',
        keyed_groups: [{ key: 'tier', prefix: 'tier' }],
      }),
      'site.yml': yaml(
        play('tier_back', {
          tasks: [write('groups', '{{ inventory_hostname }} is in {{ group_names | last }}')],
        }),
      ),
    },
  }),

  'vault ids': async (ports) => ({
    playbook: 'site.yml',
    vaults: { dev: 'the first password', ops: 'the second password' },
    proof: 'of-the-web of-the-operators',
    files: {
      'ansible.cfg': '[defaults]\ninventory = hosts\nvault_identity_list = dev@.vault-dev, ops@.vault-ops\n',
      hosts: hosts(ports),
      'group_vars/web/vault.yml': await encrypt('first: of-the-web', 'dev', 'the first password'),
      'group_vars/all/vault.yml': await encrypt('second: of-the-operators', 'ops', 'the second password'),
      'site.yml': yaml(play('web', { tasks: [write('secrets', '{{ first }} {{ second }}')] })),
    },
  }),

  'an ansible.cfg with relative paths and quotes': async (ports) => ({
    playbook: 'plays/site.yml',
    proof: 'opened by a relative path',
    files: {
      'ansible.cfg': [
        '[defaults]\ninventory = hosts\nvault_identity_list = main@secrets/password',
        '[ssh_connection]\nssh_args = "-o ControlMaster=auto -o ControlPersist=5s -o SendEnv=NONE"\n',
      ].join('\n'),
      hosts: hosts(ports),
      'secrets/password': 'a password in the repository',
      'group_vars/all.yml': await encrypt(
        'text: opened by a relative path',
        'main',
        'a password in the repository',
      ),
      'plays/site.yml': yaml(play('web', { tasks: [write('text', '{{ text }}')] })),
    },
  }),

  'the files and the commit of a clone': (ports) => ({
    playbook: 'site.yml',
    args: ['-i', 'hosts'],
    proof: 'echo one\r\necho two\r\n',
    files: {
      hosts: hosts(ports),
      '.gitattributes': '*.bat text eol=crlf\nversion ident\nfiles/kept export-ignore\n',
      'files/run.bat': 'echo one\necho two\n',
      'files/version': '$Id$\n',
      'files/kept': 'kept',
      'C:\\temp\\log.txt': 'an odd name',
      'site.yml': yaml(
        play('web', {
          tasks: [
            { name: 'Copy', copy: { src: 'files/', dest: '/srv/' } },
            write(
              'commit',
              "{{ lookup('pipe', 'git rev-parse HEAD; git log -1 --format=%s,%at; git status --short; cat C:*') }}",
            ),
          ],
        }),
      ),
    },
  }),
};
