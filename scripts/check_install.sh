#!/usr/bin/env bash
# Install the package in a clean environment, outside the checkout, and run it there: first from a
# built wheel, then from the git repository. Needs `make setup` first.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$checkout/.venv/bin/python" -m build --outdir dist "$checkout" >build.log
"$checkout/.venv/bin/python" -m venv env
export PATH="$work/env/bin:$PATH"
pip install --quiet "pip<24.1" wheel

rewrite_with_stock_command() {
  echo "the soup at zorblat was bland ." |
    fairseq-interactive small/bin --user-dir fairseq_styletx --task style_transfer \
      --path small/distillation/checkpoint_last.pt \
      --target-style positive |
    grep -E '^D-0.*the soup at zorblat was ' | grep -v bland
}

pip install --quiet --constraint "$checkout/constraints.txt" dist/*.whl
echo "The waiter was rude." | styletx transfer --model small --to positive | grep -v rude
styletx explain --model small "The waiter was rude." --html page.html
styletx export small --out small
rewrite_with_stock_command

pip uninstall --quiet --yes fairseq-styletx
pip install --quiet --constraint "$checkout/constraints.txt" "git+file://$checkout"
styletx demo --csv reviews.csv
head -n 121 reviews.csv >few.csv
{ styletx train few.csv --text-column review --out run 2>&1 || true; } | grep '^Verdict: '
rewrite_with_stock_command
echo "The wheel and the git install both work."
