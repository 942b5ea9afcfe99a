"""Galvos, photodiode, shutter and the spectrometer client."""
