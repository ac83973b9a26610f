"""Array types and the kernel compiler. They live in `solver`, which may import nothing else of ours."""

from rehue.solver.arrays import Array, Floats, inline, kernel

__all__ = ["Array", "Floats", "inline", "kernel"]
