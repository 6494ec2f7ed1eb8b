# shellcheck shell=bash
# Sources the script $0, and records the exported variables before and after it in the folder $2.
# It also records the variables that $__grainyard_outputs names, exported or not.
# The script's arguments start at $3. Keep to bash 3.2, which macOS has.
#
# The script may replace our EXIT trap, so `exit` and `exec` record too. Each step hides itself from `set -x`,
# which would print every variable.

{ __grainyard_trace=$-; set +x; } 2>/dev/null
__grainyard_snapshots=$2
shift 2

__grainyard_record() (
  set +eux
  {
    builtin compgen -e | while IFS= builtin read -r __grainyard_name; do
      # `set -a` exports our own variables as well.
      [[ $__grainyard_name == __grainyard_* ]] ||
        builtin printf '%s=%s\0' "$__grainyard_name" "${!__grainyard_name}" || builtin exit
    done && builtin printf '\0' # Tells a whole record from one that a full disk cut short.
  } >|"$__grainyard_snapshots/$1"
  [[ $1 == after && -n $__grainyard_outputs ]] || builtin exit 0
  IFS=' '
  {
    for __grainyard_name in $__grainyard_outputs; do
      [[ -z ${!__grainyard_name+set} ]] ||
        builtin printf '%s=%s\0' "$__grainyard_name" "${!__grainyard_name}" || builtin exit
    done && builtin printf '\0'
  } >|"$__grainyard_snapshots/outputs"
)

exit() {
  {
    local __grainyard_status=$?
    [[ $BASH_SUBSHELL != 0 ]] || __grainyard_record after
    [[ $# != 0 ]] || set -- "$__grainyard_status"
  } 2>/dev/null
  builtin exit "$@"
}

# A function would undo the redirections of `exec >file`. The substitution expands to nothing.
shopt -s expand_aliases
alias exec='exec $({ [[ $BASH_SUBSHELL != 1 ]] || __grainyard_record after; } 2>/dev/null)'
trap '{ __grainyard_record after; } 2>/dev/null' EXIT

__grainyard_record before
[[ $__grainyard_trace != *x* ]] || set -x
# shellcheck source=/dev/null
. "$0"
exit
