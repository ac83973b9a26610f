"""Scribbles and references, carried through their shots."""
