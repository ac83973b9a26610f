"""Check the effect where the tests do not run: on Windows, on macOS or under Wine.

Run it with the Python into which that platform's wheel is installed.
"""

import os
import re
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from rehue.install import bundle, installer
from rehue.install.host import OK, SmallHost
from rehue.plugin.worker import log_path


def check(passed: object, claim: str) -> None:
    print("ok    " if passed else "FAILED", claim, flush=True)
    if not passed:
        raise SystemExit(1)


def check_rendering(installed: Path) -> None:
    host = SmallHost(bundle.binary(installed))

    def render(time: int, height: int = 120) -> tuple[int, np.ndarray]:
        waves = 0.5 + 0.3 * np.sin(
            np.add.outer(np.arange(height) / 17, np.arange(200) / 11), dtype=np.float32
        )
        wide = np.dstack([waves] * 3)
        effect = host.create(lambda at: wide[:, int(at) : int(at) + 160] if 0 <= at < 4 else None)
        out = np.zeros((height, 160, 3), np.float32)
        return host.render(effect, time, out), out

    status, first = render(1)
    check(status == OK and np.ptp(first, axis=2).max() > 0.01, "a frame with neighbors comes back in color")
    check(render(1, 400)[0] == OK, "shared memory grows")
    with ThreadPoolExecutor(3) as pool:
        check(np.array_equal(list(pool.map(render, range(4)))[1][1], first), "several threads agree")
    os.kill(int(re.findall(r"\[(\d+)\] model", log_path().read_text("utf-8"))[-1]), signal.SIGTERM)
    check(np.array_equal(render(1)[1], first), "a killed worker is replaced")
    host.close()

    bundle.resource(installed, "python.txt").write_text("missing")
    status, card = render(1)
    check(status != OK and (card == (1, 0, 1)).all(axis=2).any(), "a missing worker shows on the frame")


def main() -> None:
    # Windows keeps a loaded library's file, so the folder cannot always be removed.
    with tempfile.TemporaryDirectory(prefix="rehue é ", ignore_cleanup_errors=True) as folder:
        os.environ["OFX_PLUGIN_PATH"] = folder
        print(*installer.install(Path(folder)), sep="\n", flush=True)
        check_rendering(Path(folder, bundle.NAME))


if __name__ == "__main__":
    main()
