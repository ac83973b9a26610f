"""Scribbles and references, carried through their shots."""

VIEWS = ("result", "split", "source", "strokes", "matte", "confidence")
"""What `Clip.render` can show. Hosts store a view by its position, so new ones are only appended."""
