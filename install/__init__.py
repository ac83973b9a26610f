"""Installing the OpenFX bundle."""
