"""The OpenFX effect and the paint window."""
