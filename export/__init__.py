"""Training, evaluation and ONNX export."""

import importlib.util
import os

from rehue.errors import UsageError


def require_torch() -> None:
    if not all(map(importlib.util.find_spec, ("torch", "onnxscript", "PIL"))):
        raise UsageError('training needs the train extra; in rehue\'s folder, run: pip install ".[train]"')
    # Spinning threads make training many times slower on a machine with other work.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
