#!/usr/bin/env bash
# rewrite.sh RUN MODEL STYLE [fairseq-interactive flags]
# Rewrite standard input. MODEL is a folder in RUN, such as sedae or wst.
. "$(dirname "$0")/common.sh"
(($# >= 3)) || usage

rewrite fairseq-interactive "$1" "$2" --target-style "$3" --buffer-size 1000 "${@:4}" |
  awk -F '\t' '/^D-/ { print $3 }'
