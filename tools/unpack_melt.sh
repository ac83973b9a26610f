#!/bin/bash
# unpack_melt.sh DIR [PACKAGE...]: unpack Debian unstable's melt, a real OpenFX host, as DIR/melt.
# It needs a Debian system on x86-64, uses that system's own mirror, and installs nothing. About a minute
# and 900 MB; with no PACKAGE, it does nothing if DIR/melt already runs.
set -euo pipefail
dir=$(realpath -m "${1:?usage: unpack_melt.sh DIR [PACKAGE...]}")
shift
if [ $# = 0 ] && "$dir/melt" -version >/dev/null 2>&1; then exit; fi

mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | sort -u | sed -n 1p)
mkdir -p "$dir"/apt/{lists/partial,cache/archives/partial,none} "$dir/root"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$dir/apt/sources.list"
: >"$dir/apt/status"
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$dir/apt/sources.list" -o "Dir::Etc::sourceparts=$dir/apt/none"
  -o "Dir::State::lists=$dir/apt/lists" -o "Dir::State::status=$dir/apt/status"
  -o "Dir::State::extended_states=$dir/apt/extended" -o "Dir::Cache=$dir/apt/cache"
  -o Acquire::Languages=none -o Debug::NoLocking=1)
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends melt "$@"
for deb in "$dir"/apt/cache/archives/*.deb; do dpkg-deb -x "$deb" "$dir/root"; done
rm -r "$dir/apt"

# Starting melt through its own loader leaves child processes on the system's libraries.
cat >"$dir/melt" <<'LAUNCHER'
#!/bin/sh
root=$(dirname "$(realpath "$0")")/root
lib=$root/usr/lib/x86_64-linux-gnu
export MLT_REPOSITORY="$lib/mlt-7" MLT_DATA="$root/usr/share/mlt-7"
export MLT_PROFILES_PATH="$MLT_DATA/profiles" MLT_PRESETS_PATH="$MLT_DATA/presets"
export MLT_REPOSITORY_DENY=libmltqt6:libmltglaxnimate-qt6:libmltmovit:libmltjackrack:libmltladspa:libmltsox:libmltsdl2:libmltrtaudio:libmltdecklink:libmltopencv
exec "$lib/ld-linux-x86-64.so.2" --library-path "$lib:$lib/pulseaudio:$lib/blas:$lib/lapack:$lib/libproxy" "$root/usr/bin/melt-7" "$@"
LAUNCHER
chmod +x "$dir/melt"
"$dir/melt" -version | sed -n 1p
