"""The virtual microscope."""
