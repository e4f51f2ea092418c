# shellcheck shell=bash
# Bash completion for cairn. It reads --help, so it knows every subcommand and
# flag of the program that is installed.

_cairn_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# compgen expands its words, so callers keep only the names that are plain.
_cairn_cgroups() {
  find /sys/fs/cgroup -type d -printf '%f\n' 2>/dev/null | sort -u
}

# Offers what fits `flag`, whose value the help calls `value`.
_cairn_offer_value() {
  local flag=$1 value=$2 help=$3
  case $value in
    DIR) _filedir -d ;;
    FILE | OUT | PATH*) _filedir ;;
    PID*) _pids ;;
    NAME\[*) _cairn_offer "$(sort -u /proc/[0-9]*/comm 2>/dev/null | grep -x '[[:alnum:]_./:+-]*')" ;;
    UNIT) _cairn_offer "$(_cairn_cgroups | grep -xE '[[:alnum:]_.@-]+\.(service|scope|slice)')" ;;
    ID) _cairn_offer "$(_cairn_cgroups | grep -oE '[0-9a-f]{64}' | cut -c -12)" ;;
    FORMAT)
      _cairn_offer "$(sed -n 's/.* FORMAT  *\([^(]*\).*/\1/p' <<<"$help" | tr -d ,)"
      ;;
    *\|*) _cairn_offer "${value//|/ }" ;;
    *) [[ $flag != --user ]] || _cairn_offer "$(compgen -u)" ;;
  esac
}

_cairn() {
  local cur prev words cword split
  _init_completion -s || return
  local program=$1 help i
  __expand_tilde_by_ref program
  if ((cword == 1)); then
    help=$("$program" --help 2>/dev/null)
  else
    help=$("$program" "${words[1]}" --help 2>/dev/null)
  fi

  for ((i = 2; i < cword; i++)); do
    if [[ ${words[i]} == -- && $help == *"[COMMAND...]"* ]]; then
      _command_offset $((i + 1))
      return
    fi
  done

  # Such as "-o,--output FILE".
  local names value flags=
  while read -r names value _; do
    flags+=" ${names//,/ }"
    if [[ -n $value && ,$names, == *",$prev,"* ]]; then
      _cairn_offer_value "$prev" "$value" "$help"
      return
    fi
  done < <(sed -n '/^  -/ { s/^  //; s/  .*//; p; }' <<<"$help")

  if [[ $split == true ]]; then
    return
  elif [[ $cur == -* ]]; then
    _cairn_offer "$flags"
  elif ((cword == 1)); then
    _cairn_offer "$(sed -n '/^Subcommands:/,/^$/ s/^  \([a-z]*\).*/\1/p' <<<"$help")"
  else
    _filedir
  fi
}

complete -F _cairn cairn
