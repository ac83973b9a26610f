"""Rendering files: single clips, folders, chunks and farms."""

from rehue.batch.jobs import Options
from rehue.batch.render import render

__all__ = ["Options", "render"]
