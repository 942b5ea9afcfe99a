"""Values in a label image that are not classes."""

UNKNOWN = -1
"""A spectrum that resembles no class."""
NO_DATA = -2
"""A pixel with no usable spectrum, or outside the region."""
UNLABELLED = -1
"""Among labels that a person gave: a spectrum that has none."""
