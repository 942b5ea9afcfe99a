"""Choosing points from the network's answer."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ramanscout.kernels import kernel

SPREADS = (1.2, 3.5)
"""Widths, in pixels, over which the network predicts how errors go together."""
_NEAR, _WIDE = 0.7, 50.0
"""The width over which doubt is pooled, and the weight of the wider covariance."""


def worth(probability: NDArray[np.float32], shared: NDArray[np.float32]) -> NDArray[np.float32]:
    """How much error a measurement of each pixel should remove.

    A pixel is worth the variance at and beside it, plus its covariance with its surroundings,
    ``shared`` [spreads, rows, cols]. The second is what makes a gap that could hide a particle
    worth more than a ragged edge of the same doubt. The narrower spread only helps in training.
    """
    own = np.maximum(1 - np.square(probability).sum(axis=0), 1e-9)
    return ndimage.gaussian_filter(own + _WIDE * shared[1], _NEAR)


@kernel(fastmath=True)
def discount(score: NDArray[np.float32], row: int, col: int, distance: float) -> None:
    """Lower the scores around a pick, whose answer will settle some of their doubt."""
    width = 3.5 + min(distance, 12.0)
    reach = int(2.5 * width)
    for r in range(max(row - reach, 0), min(row + reach + 1, score.shape[0])):
        for c in range(max(col - reach, 0), min(col + reach + 1, score.shape[1])):
            near = ((r - row) ** 2 + (c - col) ** 2) / (2 * width**2)
            if score[r, c] > 0:
                score[r, c] = max(score[r, c] * (1 - np.exp(-near)), 1e-30)
    score[row, col] = 0
