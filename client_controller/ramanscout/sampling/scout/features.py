"""What the network sees of the measurements in one window, class by class."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ramanscout.kernels import kernel

N_FEATURES = 10
GUIDE_FEATURES = slice(7, 10)
"""Left zero here, for ``Guide`` to fill."""
ASSUMED_SHARE_NOISE = 0.05
"""The standard deviation of a share whose noise was not told."""
_REACH = 6


def describe(
    shape: tuple[int, int],
    pixels: NDArray[np.int64],
    shares: NDArray[np.float32],
    is_share: NDArray[np.bool_],
    noise: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Features [classes, N_FEATURES, rows, cols], and each pixel's distance to a measurement.

    ``pixels`` is [n, 2], at least one and all distinct; ``shares`` is [n, classes].
    """
    point = np.full(shape, -1, np.int32)
    point[pixels[:, 0], pixels[:, 1]] = np.arange(len(pixels))
    nearest = ndimage.distance_transform_edt(point < 0, return_distances=False, return_indices=True)
    return _describe(
        point, nearest, pixels, np.ascontiguousarray(2 * shares.T - 1), is_share, noise
    )


@kernel(fastmath=True)
def _describe(
    point: NDArray[np.int32],
    nearest: NDArray[np.int32],
    pixels: NDArray[np.int64],
    signed: NDArray[np.float32],
    is_share: NDArray[np.bool_],
    noise: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    rows, cols = point.shape
    n_classes = len(signed)
    out = np.zeros((n_classes, N_FEATURES, rows, cols), np.float32)
    distance = np.empty((rows, cols), np.float32)
    total = np.full((rows, cols), 2e-3, np.float32)
    for i in range(len(pixels)):
        row, col = pixels[i]
        for k in range(n_classes):
            out[k, 0, row, col] = 2
            out[k, 1, row, col] = 2 * signed[k, i]
            out[k, 2, row, col] = 2 * is_share[i]
            out[k, 3, row, col] = 4 * np.sqrt(noise[i])
        for r in range(max(row - _REACH, 0), min(row + _REACH + 1, rows)):
            for c in range(max(col - _REACH, 0), min(col + _REACH + 1, cols)):
                weight = np.float32(1 / ((r - row) ** 2 + (c - col) ** 2 + 1) ** 2)
                total[r, c] += weight
                for k in range(n_classes):
                    out[k, 6, r, c] += weight * signed[k, i]
    for r in range(rows):
        for c in range(cols):
            row, col = nearest[0, r, c], nearest[1, r, c]
            distance[r, c] = np.sqrt((row - r) ** 2 + (col - c) ** 2)
            for k in range(n_classes):
                out[k, 4, r, c] = signed[k, point[row, col]]
                out[k, 5, r, c] = 8 / (3 + distance[r, c]) - 1
                out[k, 6, r, c] /= total[r, c]
    return out, distance
