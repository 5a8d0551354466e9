#!/usr/bin/env bash
# Install eexsim as a stranger would, outside the checkout and without data, and use it.
# Usage: [PYTHON=python3.13] scripts/check_install.sh wheel|git|lowest ...
# Several ways share one environment. Each runs a census, and the first also the other main jobs.
# `lowest` needs uv. It installs the wheel with the oldest dependencies that we allow, and adds the
# quick tests.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export EEXSIM_DATA_DIR="$scratch/data" EEXSIM_CACHE_DIR="$scratch/cache"

install() {
  case "$1" in
    wheel)
      env/bin/pip wheel --quiet --no-deps --wheel-dir wheel "$checkout"
      env/bin/pip install --quiet --no-compile wheel/*.whl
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
    *) echo "usage: $0 wheel|git|lowest ..." >&2 && exit 2 ;;
  esac
  packages="$(echo "$scratch"/env/lib/python*/site-packages)"
  for notice in LICENSE NOTICE licenses docs/reference/data-credits.md; do
    diff -r "$checkout/$notice" "$packages"/eexsim-*/licenses/"$notice"
  done
  # Kernels that the checkout has compiled. numba uses them only for the same source and version.
  (cd "$checkout" && find eexsim -name '*.nb[ic]' | tar cf - -T -) | tar xf - -C "$packages"
}

eexsim() { env/bin/eexsim "$@" >log 2>&1 || { cat log && echo "failed: eexsim $*" && exit 1; } >&2; }

other_jobs() {
  eexsim demo --n 1000 --jobs 1 --out demo
  eexsim simulate ztf-builtin --n 12 --set population.z_max=0.02 --out few
  eexsim fit few --jobs 1 --out fit
  test -s demo/report.html
  test -s fit/report.html
  grep -Eq ',(excess|smooth|undecided),' fit/fits.csv
}

"${PYTHON:-python3}" -m venv env
printf 'injections = 200\nsweeps = 40\n' >small.toml
for way in "${@:-}"; do
  install "$way"
  eexsim census --help
  eexsim simulate ztf-builtin --n 60 --set population.z_max=0.03 --out "mock-$way"
  eexsim census "mock-$way" --jobs 1 --settings small.toml --out "census-$way"
  test -s "census-$way/report.html"
  if [ "$way" = "$1" ]; then other_jobs; fi
  if [ "$way" = lowest ]; then
    EEXSIM_REQUIRE_DATA='' env/bin/pytest --quiet --disable-warnings -p no:cacheprovider -m quick "$checkout/tests"
  fi
  echo "eexsim works when installed ($way)"
  env/bin/pip uninstall --quiet --yes eexsim
  rm -rf "$packages/eexsim"
done
