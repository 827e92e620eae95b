# Sourced by the other scripts.
set -euo pipefail
plugin=$(python -c 'import fairseq_styletx; print(fairseq_styletx.__path__[0])')
best_by_g2="--best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric"

train() {
  fairseq-train "$run/bin" --user-dir "$plugin" --optimizer adam --no-epoch-checkpoints "$@"
}

# Neither paper hides words to teach copying.
train_rewriter() {
  train --unknown-rate 0 "$@"
}
