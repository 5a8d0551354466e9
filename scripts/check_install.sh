#!/usr/bin/env bash
# Install eexsim as a stranger would, outside the checkout and without data or caches, and use it.
# Usage: scripts/check_install.sh wheel|git|lowest [PYTHON]
# `lowest` needs uv. It installs the wheel with the oldest dependencies that we allow, and adds the
# quick tests.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export EEXSIM_DATA_DIR="$scratch/data" EEXSIM_CACHE_DIR="$scratch/cache"

"${2:-python3}" -m venv env
case "${1:-}" in
  wheel)
    env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
    env/bin/pip install --quiet --no-compile dist/*.whl
    ;;
  git)
    # A repository of its own, so that edits count before they are committed.
    git init --quiet --bare source.git
    snapshot=(git --git-dir source.git --work-tree "$checkout" -c user.name=check -c user.email=)
    "${snapshot[@]}" add --all
    "${snapshot[@]}" commit --quiet --no-gpg-sign --message snapshot
    env/bin/pip install --quiet --no-compile "git+file://$scratch/source.git"
    ;;
  lowest)
    uv build --quiet --python env/bin/python --out-dir dist "$checkout"  # by way of the sdist
    uv pip install --quiet --python env/bin/python --resolution lowest-direct \
      --requirements "$checkout/pyproject.toml" --extra test
    env/bin/pip install --quiet --no-deps dist/*.whl
    ;;
  *) echo "usage: $0 wheel|git|lowest [PYTHON]" >&2 && exit 2 ;;
esac

for notice in LICENSE NOTICE licenses docs/reference/data-credits.md; do
  diff -r "$checkout/$notice" env/lib/*/site-packages/eexsim-*/licenses/"$notice"
done

# Small, and with one worker: most of the time goes into compiling, which each worker would repeat.
eexsim() { env/bin/eexsim "$@" >log 2>&1 || { cat log && echo "failed: eexsim $*" && exit 1; } >&2; }
eexsim census --help
eexsim demo --n 2000 --jobs 1 --out demo
eexsim simulate ztf-builtin --n 60 --set population.z_max=0.03 --out mock
printf 'injections = 200\nsweeps = 40\n' >small.toml
eexsim census mock --jobs 1 --settings small.toml --out census
eexsim simulate ztf-builtin --n 12 --set population.z_max=0.02 --out few
eexsim fit few --jobs 1 --out fit
for result in demo census fit; do test -s "$result/report.html"; done
grep -Eq ',(excess|smooth|undecided),' fit/fits.csv

if [ "$1" = lowest ]; then
  EEXSIM_REQUIRE_DATA='' env/bin/pytest --quiet --disable-warnings -p no:cacheprovider -m quick "$checkout/tests"
fi
echo "eexsim works when installed ($1)"
