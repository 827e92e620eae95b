#!/usr/bin/env bash
# generate.sh RUN MODEL [fairseq-generate flags]
# Rewrite the test sentences into RUN/MODEL/outputs/<from>-<to>, as styletx evaluate takes them.
. "$(dirname "$0")/common.sh"
(($# >= 2)) || usage
styles=$(styles_in "$1/bin/dict." .txt)
[[ $styles ]] || fail "$1/bin has no dictionaries; run prepare.sh first"

for from in $styles; do
  for to in $styles; do
    [[ $from != "$to" ]] || continue
    printed=$(rewrite fairseq-generate "$1" "$2" --source-style "$from" --target-style "$to" "${@:3}")
    grep -F '| WARNING |' <<<"$printed" >&2 || true
    mkdir -p "$1/$2/outputs"
    # fairseq prints the sentences by length, and each one's best rewrite first.
    awk -F '\t' '/^D-/ && !seen[$1]++ { print substr($1, 3) "\t" $3 }' <<<"$printed" |
      sort -n | cut -f 2 >"$1/$2/outputs/$from-$to"
    echo "wrote $1/$2/outputs/$from-$to" >&2
  done
done
