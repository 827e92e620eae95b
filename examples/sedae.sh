#!/usr/bin/env bash
# sedae.sh RUN [flags]
# SE-DAE as in Li et al., Section V-C. Run prepare.sh first.
# The numbers of epochs and the rates of dropping and shuffling are ours.
. "$(dirname "$0")/stages.sh"
(($#)) || usage
run=$1
read_flags "sedae_denoising sedae" "${@:2}"
find_classifier

train_rewriter sedae_denoising --task style_denoising --arch sedae --criterion sedae \
  --mle-weight 1 --word-drop 0.1 --word-shuffle 3 --style-noise 0 \
  --lr 1e-4 --batch-size 32 --max-epoch 5

train_rewriter sedae --task style_back_translation --arch sedae --criterion sedae --mle-weight 0.3 \
  --style-noise 0.2 --lexicon-threshold 0.9 --classifier "$classifier" \
  --finetune-from-model "$(best sedae_denoising)" $best_by_g2 \
  --lr 1e-4 --batch-size 32 --max-epoch 20
