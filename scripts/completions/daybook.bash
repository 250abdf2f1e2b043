# shellcheck shell=bash
# Completion for bash. Where daybook has nothing to offer, file names are completed.
_daybook() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <("${COMP_WORDS[0]}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _daybook daybook
