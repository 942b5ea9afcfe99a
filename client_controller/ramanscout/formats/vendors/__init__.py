"""One reader for each maker's format."""
