#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.acme.tools.plugins.module_utils.words import WORD

module = AnsibleModule({"text": {}})
module.exit_json(said=f"{module.params['text']} {WORD}")
