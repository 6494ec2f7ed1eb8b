"""Sets a variable in the task's worker."""

import os

from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **kwargs):
        os.environ[terms[0]] = "set"
        return [False]
