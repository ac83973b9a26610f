#!/usr/bin/env bash
# Installs the last commit from a built wheel and from a git URL, each in a new environment away from the
# checkout, and colorizes a clip with both. Takes a few minutes.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone --quiet "$repository" clone
python3 -m venv wheel
wheel/bin/pip wheel --quiet --no-deps --wheel-dir dist ./clone
rm -rf clone
wheel/bin/pip install --quiet dist/rehue-*.whl
python3 -m venv git
git/bin/pip install --quiet "git+file://$repository"

for kind in wheel git; do
    "$kind/bin/python" -c "import importlib.util; assert not importlib.util.find_spec('torch')"
    REHUE_CACHE=$work/$kind-cache "$kind/bin/rehue" colorize --sample -o "$kind.mp4"
    "$kind/bin/rehue" install --dir "$kind-plugins"
done
cmp wheel.mp4 git.mp4
echo "both installs colorize the sample identically"
