"""The Spectra type, preprocessing and calibration."""
