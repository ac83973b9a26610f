#!/usr/bin/env bash
# Sets up .venv and everything else that the tests use, on Debian, then passes its arguments to pytest.
set -euo pipefail
cd "$(dirname "$0")"

packages=(ffmpeg gcc libegl1 libgl1 libxkbcommon0 libdbus-1-3 libfontconfig1 fonts-dejavu-core)
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
if [ ! -x "${REHUE_MELT:-.cache/melt/melt}" ] || ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    as_root apt-get -qq update
    as_root apt-get -qq install -y --no-install-recommends "${packages[@]}" >/dev/null
fi
[ -x "${REHUE_MELT:-.cache/melt/melt}" ] || bash tools/unpack_melt.sh .cache/melt

[ -x .venv/bin/pip ] || python3 -m venv .venv
. .venv/bin/activate
pip install --quiet torch==2.13.0
# A strict install is a tree of links that mypy can follow. It has to be redone for each new file.
pip install --quiet --editable ".[train,paint,farm,dev]" --config-settings editable_mode=strict
pytest "$@"
