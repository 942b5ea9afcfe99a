"""Each class's share of the area, with an interval for what was not measured."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ramanscout.sampling.audit import Belief, ErrorEstimate
from ramanscout.sampling.grid import Grid

_ONE_SIDED = 0.35
"""How much of the error at a class's edges may fall the same way. Most of it cancels."""
_UNSEEN = 0.15
"""How much of the whole error may be particles of one class, lying anywhere."""


def area_fractions(
    belief: Belief, grid: Grid, n_labels: int, n_measured: int, error: ErrorEstimate
) -> NDArray[np.float64]:
    """[n_labels, 3]: value, low, high.

    The half-width adds a bias and a scatter, both from the doubt in and beside the class, and a
    term for particles that no point has hit. It never exceeds the bound on the whole error.
    """
    labels, doubt = (image.reshape(grid.shape) for image in belief)
    n_pixels = int(grid.mask.sum())
    value = np.bincount(labels[grid.mask], minlength=n_labels) / n_pixels
    scale = max(error.value * n_pixels / (float(doubt.sum()) + 1e-9), 1)
    at_stake = np.zeros(n_labels)
    for label in np.flatnonzero(value):
        near = ndimage.maximum_filter(labels == label, 5)
        at_stake[label] = scale * doubt[near].sum() / n_pixels
    per_point = (1 - n_measured / n_pixels) / max(n_measured, 1)
    half = _ONE_SIDED * at_stake + np.sqrt(at_stake * per_point)
    half += 2 * per_point + _UNSEEN * error.value
    half = np.minimum(half, error.high)
    return np.stack([value, value - half, value + half], axis=1).clip(0, 1)
