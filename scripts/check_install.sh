#!/usr/bin/env bash
# Install eexsim as a stranger would, outside the checkout and without data or caches; run the demos.
# Usage: scripts/check_install.sh wheel|git [PYTHON]
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${2:-python3}" -m venv env
case "${1:-}" in
  wheel)
    env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
    env/bin/pip install --quiet dist/*.whl
    ;;
  git) env/bin/pip install --quiet "git+file://$checkout" ;;
  *) echo "usage: $0 wheel|git [PYTHON]" >&2 && exit 2 ;;
esac

export EEXSIM_DATA_DIR="$scratch/data" EEXSIM_CACHE_DIR="$scratch/cache"
env/bin/eexsim demo --census --out census
env/bin/eexsim demo --out demo
test -s census/report.html && test -s demo/report.html
