#!/usr/bin/env bash
# prepare.sh DATA RUN [flags]
# Binarize a corpus and train the classifier.
. "$(dirname "$0")/stages.sh"
(($# >= 2)) || usage
data=$1 run=$2
read_flags classifier "${@:3}"

styles=$(styles_in "$data/train." '')
[[ $styles == *$'\n'* ]] || fail "$data needs a file train.<style> for each of two styles or more"
for style in $styles; do
  [[ -f $data/valid.$style ]] || fail "$data/valid.$style is missing; add it, or move train.$style"
  for file in "$data"/{train,valid}."$style"; do
    [[ $(head -c 3 "$file") != $'\xef\xbb\xbf' ]] ||
      echo "warning: $file starts with a byte order mark, which spoils its first word" >&2
  done
done

preprocess() {
  launch fairseq-preprocess --only-source --destdir "$run/bin" "$@"
}

binarize() {
  preprocess --dict-only --trainpref "$run/all" --thresholdsrc 5
  for style in $styles; do
    preprocess --source-lang "$style" --srcdict "$run/bin/dict.txt" \
      --trainpref "$data/train" --validpref "$data/valid"
  done
}

# Only once, since another seed may be reading the files.
record=$run/bin/data.v1.txt
checksums=$(cd "$data" && for style in $styles; do cksum "train.$style" "valid.$style"; done)
[[ $dry_run ]] || lock "$run"
if [[ $dry_run ]]; then
  binarize
elif [[ ! -f $record ]]; then
  # Unlike cat, this ends each file's last line.
  awk 1 "$data"/train.* >"$run/all"
  rm -f "$run/bin/dict.txt"
  binarize
  echo "$checksums" >"$record"
elif [[ $(<"$record") != "$checksums" ]]; then
  fail "$run was prepared from other sentences than those in $data; give another RUN"
fi

# The test sentences stay text, so that fairseq-generate can copy the words that the model lacks.
for style in $styles; do
  if [[ -f $data/test.$style ]] && ! cmp -s "$data/test.$style" "$run/bin/test.$style-None.$style"; then
    preprocess --source-lang "$style" --srcdict "$run/bin/dict.txt" \
      --testpref "$data/test" --dataset-impl raw
  fi
done

# Neither paper gives the classifier's settings.
train classifier --task style_classification --arch text_cnn --criterion style_classification \
  --lr 1e-3 --batch-size 128 --max-epoch 5
