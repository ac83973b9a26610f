"""Reading and writing videos, stills and sequences."""
