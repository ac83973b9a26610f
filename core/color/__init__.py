"""Pictures, color spaces and the full-resolution pass."""
