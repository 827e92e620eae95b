# Sourced by the other scripts. README.md describes their flags.
set -euo pipefail
plugin=$(python -c 'import fairseq_styletx; print(fairseq_styletx.__path__[0])')
best_by_g2="--best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric"

# fairseq uses every GPU that it finds. WST's second stage then needs the first of these flags, and
# a resume the second, without which the checkpoint goes through a torch.load that refuses it.
several_gpus="--ddp-backend legacy_ddp --load-checkpoint-on-all-dp-ranks"

fail() {
  echo "error: $*" >&2
  exit 1
}

# A script's second line says how to call it.
usage() {
  fail "usage: $(sed -n '2s/^# //p' "$0")"
}

# styles_in PREFIX SUFFIX: the names between them, as in train.<style> and dict.<style>.txt.
styles_in() {
  local file
  for file in "$1"*"$2"; do
    file=${file#"$1"}
    [[ $file == '*'* ]] || echo "${file%"$2"}"
  done
}

# rewrite COMMAND RUN MODEL [flags]: greedily, as both papers do.
rewrite() {
  local command=$1 run=$2 checkpoint=$2/$3/checkpoint_best.pt
  shift 3
  [[ -f $checkpoint ]] || fail "$checkpoint does not exist; train it, or give another MODEL"
  "$command" "$run/bin" --user-dir "$plugin" --task style_transfer --path "$checkpoint" \
    --beam 1 --batch-size 100 "$@"
}
