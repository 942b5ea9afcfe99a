"""One module for each kind of detector. Each imports its vendor's library only when opened."""
