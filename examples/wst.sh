#!/usr/bin/env bash
# wst.sh RUN [flags]
# WST as in Zhou et al., Section 4.3. Run prepare.sh first.
# The paper gives ε and stage 2's rate, clipping and weights; the other numbers are ours.
# At the paper's rate, one epoch of stage 2 is far from converged: see docs/results.md.
. "$(dirname "$0")/stages.sh"
(($#)) || usage
run=$1
read_flags "language_model wst_stage1 wst" "${@:2}"
find_classifier

train language_model --task style_language_modeling --arch style_lm \
  --criterion style_language_modeling --embed-dim 512 --hidden-dim 512 \
  --lr 1e-3 --batch-size 64 --max-epoch 5

train_rewriter wst_stage1 --task wst_reconstruction --arch wst --criterion relevance_reconstruction \
  --classifier "$classifier" --relevance-threshold 0.3 \
  --lr 5e-4 --batch-size 64 --max-epoch 5

train_rewriter wst --task wst_transfer --arch wst --style-component --criterion wst \
  --classifier "$classifier" --relevance-threshold 0.3 \
  --language-model "$(best language_model)" \
  --consistency-weight 1 --consistency-spares-component --content-weight 2 --fluency-weight 0.5 \
  --finetune-from-model "$(best wst_stage1)" $best_by_g2 \
  --lr 1e-5 --clip-norm 0.01 --batch-size 64 --max-epoch 5
