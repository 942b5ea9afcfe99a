"""Classifiers, unknowns, class shares and validation."""
