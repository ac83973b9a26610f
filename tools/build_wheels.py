"""Build a wheel for every platform into dist/, from any one of them. Needs the dev extra.

python tools/build_wheels.py [PLATFORM...]
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
TARGETS = {
    "manylinux2014_x86_64": "x86_64-linux-gnu.2.17",
    "manylinux2014_aarch64": "aarch64-linux-gnu.2.17",
    "win_amd64": "x86_64-windows-gnu",
    "macosx_11_0_x86_64": "x86_64-macos.11.0",
    "macosx_11_0_arm64": "aarch64-macos.11.0",
}


def main() -> None:
    platforms = sys.argv[1:] or list(TARGETS)
    if not set(platforms) <= set(TARGETS):
        sys.exit(f"choose platforms from {', '.join(TARGETS)}")
    build = [sys.executable, "-m", "build", "--no-isolation"]
    with tempfile.TemporaryDirectory() as work:
        subprocess.run([*build, "--sdist", "--outdir", work, ROOT], check=True)
        (sdist,) = Path(work).iterdir()
        for platform in platforms:
            # A tree of its own, so that no platform's shim is left for the next.
            with tarfile.open(sdist) as archive:
                archive.extractall(Path(work, platform), filter="data")
            (tree,) = Path(work, platform).iterdir()
            environment = os.environ | {"REHUE_TARGET": TARGETS[platform], "REHUE_PLATFORM": platform}
            subprocess.run([*build, "--wheel", "--outdir", ROOT / "dist", tree], check=True, env=environment)


if __name__ == "__main__":
    main()
