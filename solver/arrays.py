"""Array types, and the one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])

_FAST_MATH = {"contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL.

    numba's own parallel kernels abort when called from several threads, and its cache does not
    notice a changed callee in another file: keep a kernel's helpers beside it.
    """
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # With no writable folder, every process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a kernel's helper into its caller, so that the caller's loop vectorizes."""
    return cast(Function, numba.njit(forceinline=True, fastmath=_FAST_MATH, error_model="numpy")(function))
