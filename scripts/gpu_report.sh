#!/usr/bin/env bash
# Try everything on a GPU, with no network, or train a paper there. See --help, and docs/gpu.md.
# PYTHON names the interpreter: the one that has torch, or for --pack one of the same version.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)

if [[ " $* " == *" --pack "* ]]; then python=${PYTHON:-python3.12}; else python=${PYTHON:-python3}; fi
if ! "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null; then
  echo "error: $python does not run, or is not Python 3.10 to 3.12; name another in PYTHON" >&2
  exit 1
fi
PYTHONPATH="$scripts/..:$scripts${PYTHONPATH:+:$PYTHONPATH}" exec "$python" -m gpu "$@"
