"""Choosing points from the network's answer."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel

SPREADS = (1.2, 3.5)
"""Widths, in pixels, over which the network predicts how errors go together."""
_AREAS = (5.0, 60.0)
"""The weight of each: somewhat under its Gaussian's area, as a point reveals only part."""


def worth(probability: NDArray[np.float32], shared: NDArray[np.float32]) -> NDArray[np.float32]:
    """How much error a measurement of each pixel should remove.

    A pixel is worth its own variance plus its covariance with its surroundings, ``shared``
    [spreads, rows, cols]. The second is what makes a gap that could hide a particle worth more
    than a ragged edge of the same doubt.
    """
    own = 1 - np.square(probability).sum(axis=0)
    return np.maximum(own, 1e-9) + _AREAS[0] * shared[0] + _AREAS[1] * shared[1]


@kernel(fastmath=True)
def discount(score: NDArray[np.float32], row: int, col: int, distance: float) -> None:
    """Lower the scores around a pick, whose answer will settle some of their doubt."""
    width = 2.5 + min(distance, 12.0)
    reach = int(2.5 * width)
    for r in range(max(row - reach, 0), min(row + reach + 1, score.shape[0])):
        for c in range(max(col - reach, 0), min(col + reach + 1, score.shape[1])):
            near = ((r - row) ** 2 + (c - col) ** 2) / (2 * width**2)
            if score[r, c] > 0:
                score[r, c] = max(score[r, c] * (1 - np.exp(-near)), 1e-30)
    score[row, col] = 0
