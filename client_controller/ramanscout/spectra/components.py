"""Principal components."""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

EXACT_SIZES = (400, 2500)
"""With more spectra and more bands than this, an exact decomposition is not worth its time: the
first holds for up to ``FEW`` components, and the second for more."""
FEW = 16


def leading_eigenvectors(matrix: NDArray[Any], count: int) -> tuple[Doubles, Doubles]:
    """The largest eigenvalues of a symmetric matrix, falling, and their vectors as columns."""
    size = len(matrix)
    values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(max(size - count, 0), size - 1))
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def principal_axes(centred: NDArray[np.floating], count: int) -> Doubles:
    """[n_components, n_bands] leading axes of mean-centred rows, largest loading positive.

    Axes that hold nothing but rounding are left out.
    """
    if min(centred.shape) > max(EXACT_SIZES[count > FEW], count + 8):
        axes = rough_axes(centred.astype(np.float32, copy=False), count).astype(np.float64)
    else:
        axes = _exact_axes(centred, count)
    return axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]


def _exact_axes(centred: NDArray[np.floating], count: int) -> Doubles:
    scaled = centred / max(float(np.abs(centred[:: max(1, len(centred) // 64)]).max()), 1e-30)
    if len(scaled) < scaled.shape[1]:
        values, left = leading_eigenvectors((scaled @ scaled.T).astype(np.float64), count)
        axes = (left.T.astype(scaled.dtype) @ scaled).astype(np.float64)
        axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
    else:
        values, right = leading_eigenvectors(scaled.T @ scaled, count)
        axes = right.T.astype(np.float64)
    return axes[: max(1, np.count_nonzero(values > 1e-7 * values[0]))]


def rough_axes(centred: NDArray[np.float32], count: int, n_rounds: int = 4) -> NDArray[np.float32]:
    """As ``principal_axes`` but far quicker, by subspace iteration. Strong axes come out right."""
    axes = np.random.default_rng(0).standard_normal((centred.shape[1], count + 8), np.float32)
    for _ in range(n_rounds):
        axes = np.linalg.qr(centred.T @ np.linalg.qr(centred @ axes)[0])[0]
    return _exact_axes(centred @ axes, count).astype(np.float32) @ axes.T
