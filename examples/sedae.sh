#!/usr/bin/env bash
# sedae.sh RUN [fairseq-train flags]: SE-DAE as in Li et al., Section V-C. Run prepare.sh first.
# The numbers of epochs and the rates of dropping and shuffling are ours.
. "$(dirname "$0")/common.sh"
run=$1
shift

train_rewriter --task style_denoising --arch sedae --criterion sedae --mle-weight 1 \
  --word-drop 0.1 --word-shuffle 3 --style-noise 0 \
  --lr 1e-4 --batch-size 32 --max-epoch 5 --save-dir "$run/sedae_denoising" "$@"

train_rewriter --task style_back_translation --arch sedae --criterion sedae --mle-weight 0.3 \
  --style-noise 0.2 --lexicon-threshold 0.9 --classifier "$run/classifier/checkpoint_best.pt" \
  --finetune-from-model "$run/sedae_denoising/checkpoint_best.pt" $best_by_g2 \
  --lr 1e-4 --batch-size 32 --max-epoch 20 --save-dir "$run/sedae" "$@"
