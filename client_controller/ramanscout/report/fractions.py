"""Area fractions of a map in which every pixel was measured."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ramanscout.intervals import wilson
from ramanscout.labels import NO_DATA

_N_TILES = 16


def area_fractions(labels: NDArray[np.integer], n_classes: int) -> NDArray[np.float64]:
    """[n_classes + 1, 3] value, low and high; unknown is last.

    The map's own fractions are exact. The 95% interval is for the specimen of which it is a
    sample. Neighbouring pixels are alike, so the spread is taken between large tiles, and
    turned into the number of independent pixels that would give it.
    """
    rows, cols = np.nonzero(labels != NO_DATA)
    if not len(rows):
        return np.full((n_classes + 1, 3), np.nan)
    n_down = int(np.clip(round(np.sqrt(_N_TILES * labels.shape[0] / labels.shape[1])), 1, _N_TILES))
    n_across = _N_TILES // n_down
    tiles = rows * n_down // labels.shape[0] * n_across + cols * n_across // labels.shape[1]
    counts = np.zeros((_N_TILES, n_classes + 1))
    np.add.at(counts, (tiles, labels[rows, cols]), 1)
    counts = counts[counts.any(axis=1)]
    value, n_tiles = counts.sum(axis=0) / len(rows), len(counts)
    if n_tiles < 2:
        return np.column_stack([value, np.zeros_like(value), np.ones_like(value)])
    residuals = counts - np.outer(counts.sum(axis=1), value)
    variance = (residuals**2).sum(axis=0) * n_tiles / (n_tiles - 1) / len(rows) ** 2
    n_independent = np.minimum((value * (1 - value) + 1e-12) / (variance + 1e-300), len(rows))
    return wilson(value, stdtrit(n_tiles - 1, 0.975) ** 2 / n_independent)
