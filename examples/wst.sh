#!/usr/bin/env bash
# wst.sh RUN [fairseq-train flags]: WST as in Zhou et al., Section 4.3. Run prepare.sh first.
# The paper gives ε and stage 2's rate, clipping and weights; the other numbers are ours.
# docs/methods.md lists the flags that make stage 2 transfer on a CPU budget.
. "$(dirname "$0")/common.sh"
run=$1
shift
classifier="$run/classifier/checkpoint_best.pt"

train --task style_language_modeling --arch style_lm --criterion style_language_modeling \
  --embed-dim 512 --hidden-dim 512 \
  --lr 1e-3 --batch-size 64 --max-epoch 5 --save-dir "$run/language_model" "$@"

train_rewriter --task wst_reconstruction --arch wst --criterion relevance_reconstruction \
  --classifier "$classifier" --relevance-threshold 0.3 \
  --lr 5e-4 --batch-size 64 --max-epoch 5 --save-dir "$run/wst_stage1" "$@"

train_rewriter --task wst_transfer --arch wst --style-component --criterion wst \
  --classifier "$classifier" --relevance-threshold 0.3 \
  --language-model "$run/language_model/checkpoint_best.pt" \
  --consistency-weight 1 --consistency-spares-component --content-weight 2 --fluency-weight 0.5 \
  --finetune-from-model "$run/wst_stage1/checkpoint_best.pt" $best_by_g2 \
  --lr 1e-5 --clip-norm 0.01 --batch-size 64 --max-epoch 5 --save-dir "$run/wst" "$@"
