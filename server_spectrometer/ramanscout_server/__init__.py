"""The spectrometer service. Runs on Python 3.8 and later."""
