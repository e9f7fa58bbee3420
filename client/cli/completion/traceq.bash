# shellcheck shell=bash
# Completion of traceq for bash. Names from a trace are quoted, and never expanded.
_traceq() {
  local words=() word
  # Without -r, read undoes the backslashes of earlier completions.
  # shellcheck disable=SC2162
  read -a words <<<"${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:0:COMP_POINT} != *[^\\][[:blank:]] ]] || words+=("")
  words=("${words[@]#[\'\"]}")
  words=("${words[@]%[\'\"]}")
  # Bash replaces only what follows a colon, an equals sign or an open quote.
  local replaced=${2//\\/} before=${COMP_LINE:COMP_POINT-${#2}-1:1}
  local kept=$((${#words[-1]} - ${#replaced}))
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word != */ ]] || compopt -o nospace 2>/dev/null
    word=${word:kept}
    if [[ $before == [\'\"] ]]; then
      [[ $word != *[\'\"\$\`\\!]* ]] || continue
    else
      printf -v word %q "$word"
    fi
    COMPREPLY+=("$word")
  done < <("$1" --complete "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _traceq traceq
