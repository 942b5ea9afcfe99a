"""Samplers, reconstruction and stopping. Nothing here knows about Raman spectra."""
