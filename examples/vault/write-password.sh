#!/bin/sh
# The home directory is this run's own, and is removed with it.
set -eu
umask 077
printf '%s' "$VAULT_PASSWORD" >~/.vault-password
unset VAULT_PASSWORD
