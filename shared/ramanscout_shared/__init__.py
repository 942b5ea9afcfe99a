"""What both PCs need: generated stubs, conversions and logging. Runs on Python 3.8 and later."""

VERSION = "0.1.0"
