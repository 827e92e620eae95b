#!/usr/bin/env bash
# prepare.sh DATA RUN [fairseq-train flags]: binarize a corpus and train the classifier.
. "$(dirname "$0")/common.sh"
data=$1 run=$2
shift 2

mkdir -p "$run"
cat "$data"/train.* >"$run/all"
rm -f "$run/bin/dict.txt"
fairseq-preprocess --only-source --dict-only --trainpref "$run/all" --thresholdsrc 5 \
  --destdir "$run/bin"
for file in "$data"/train.*; do
  fairseq-preprocess --only-source --source-lang "${file##*.}" --srcdict "$run/bin/dict.txt" \
    --trainpref "$data/train" --validpref "$data/valid" --destdir "$run/bin"
done

# Neither paper gives the classifier's settings.
train --task style_classification --arch text_cnn --criterion style_classification \
  --lr 1e-3 --batch-size 128 --max-epoch 5 --save-dir "$run/classifier" "$@"
