#!/usr/bin/env bash
# rewrite.sh RUN MODEL STYLE: rewrite standard input greedily. MODEL is sedae or wst.
. "$(dirname "$0")/common.sh"

fairseq-interactive "$1/bin" --user-dir "$plugin" --task style_transfer \
  --path "$1/$2/checkpoint_best.pt" --target-style "$3" --beam 1 \
  --buffer-size 1000 --batch-size 100 | grep '^D-' | cut -f 3
