# Sourced by the other scripts.
set -euo pipefail
plugin=$(python -c 'import fairseq_styletx; print(fairseq_styletx.__path__[0])')
best_by_g2="--best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric"

# fairseq uses every GPU that it finds. WST's second stage then needs the first of these flags, and
# a resume the second, without which the checkpoint goes through a torch.load that refuses it.
several_gpus="--ddp-backend legacy_ddp --load-checkpoint-on-all-dp-ranks"

train() {
  fairseq-train "$run/bin" --user-dir "$plugin" --optimizer adam --no-epoch-checkpoints \
    $several_gpus "$@"
}

# Neither paper hides words to teach copying.
train_rewriter() {
  train --unknown-rate 0 "$@"
}
