#!/usr/bin/env bash
# Install the light package with the newest pip and no compiler, outside the checkout, and rewrite
# and serve with it: first from a built wheel, then from the git repository at the lowest versions
# that it declares. Needs `make setup` first.
# PYTHON names another Python to try it on.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
cd "$work"

"$checkout/.venv/bin/python" -m build --outdir dist "$checkout/lite" >build.log
"${PYTHON:-$checkout/.venv/bin/python}" -m venv env
export PATH="$work/env/bin:$PATH" CC=false CXX=false
pip install --quiet --upgrade pip

rewrite_and_serve() {
  echo "thx for the help" | styletx transfer "$@" --to formal | grep -i 'thank you'
  : >serve.log
  styletx serve --model fast --port 0 2>>serve.log &
  until address=$(grep -o 'http://[0-9.:]*' serve.log); do
    kill -0 $! || { cat serve.log; exit 1; }
    sleep 1
  done
  python - "$address" <<'PYTHON'
import json, sys
from urllib.request import ProxyHandler, Request, build_opener

ask = build_opener(ProxyHandler({})).open
body = json.dumps({"text": "thx for the help", "to": "formal"}).encode()
answer = json.load(ask(Request(sys.argv[1] + "/v1/transfer", body, {"Content-Type": "application/json"})))
assert "thank" in answer["text"].lower(), answer
assert b"<textarea" in ask(sys.argv[1]).read()
PYTHON
  kill $!
  wait $!
}

pip install --quiet --only-binary :all: dist/*.whl
python -c 'from importlib.util import find_spec; assert not find_spec("torch")'
rewrite_and_serve
for command in "train data --out run" "transfer --model small --to positive"; do
  { styletx $command </dev/null 2>&1 || true; } | grep '^error: .* needs the full install'
done

pip uninstall --quiet --yes fairseq-styletx-lite
sed -E '/^#/d; s/>=([^,]*).*/==\1/' "$checkout/lite/requirements.txt" >lowest.txt
pip install --quiet --constraint lowest.txt "git+file://$checkout#subdirectory=lite"
# With nothing cached, so that these versions download and convert too.
HF_HOME="$work/home" HF_HUB_CACHE="$work/home/hub" HF_ASSETS_CACHE="$work/converted" \
  styletx transfer --model fast --no-check --to positive <<<"The waiter was rude." | grep -v rude
rewrite_and_serve --model fast
echo "The light wheel and the git install both work, with $(pip --version)."
