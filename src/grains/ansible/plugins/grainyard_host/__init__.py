"""What runs where the modules run. `server` answers over SSH, and `runner` forks a process for each module.

These files need only Python 3.8, and no Ansible.
"""
