"""Automatic color: shots, windows, the ring buffer and steadying."""
