"""Every speed benchmark, one after another. Run it on a quiet machine; --long adds the large cases."""

import argparse
import os
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true")
    long = ["--long"] if parser.parse_args().long else []
    melt = Path(os.environ.get("REHUE_MELT", ".cache/melt/melt"))
    benchmarks = {
        "engine": long,
        "files": long,
        "shim": [*long, "--melt", str(melt)],
        "edits": long,
        "solver": long,
        "paint": [],
    }
    failed = []
    for name, options in benchmarks.items():
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options]).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
