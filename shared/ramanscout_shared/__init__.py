"""What both PCs need. Runs on Python 3.8 and later."""
