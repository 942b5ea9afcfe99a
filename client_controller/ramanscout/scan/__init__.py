"""The plan, the scan loop and its events."""
