"""Cosmic rays in a set of spectra, found in what the set's principal components leave over.

Real bands, however narrow, recur and so lie in the components. What is left is tested against
ray shapes and band shapes, and last against the neighbouring pixels.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.spectra.components import Doubles, rough_axes
from ramanscout.spectra.lone_rays import MAX_WIDTH, ray_like, recurring, remove_lone_rays
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.ray_search import Background, find_rays, suspects, unexplained_weights
from ramanscout.spectra.ray_shapes import MEMORY

MIN_SPECTRA = 24
"""Fewer spectra say too little about one another."""
MAX_RANK = 12
_LEAST_ROUGH = 300
"""The early rounds only tell rays from components, for which fewer spectra do."""

Neighbours = Callable[[NDArray[np.intp]], Floats]
"""Gives [n, 8, n_bands] counts of the pixels around the given rows, NaN where there is none."""


def sample_size(n_bands: int) -> int:
    """How many spectra are worth learning from."""
    return int(np.clip(2_500_000 // n_bands, 400, 1500))


@dataclass(frozen=True, eq=False)
class RayFinder:
    usual: Background
    protected: NDArray[np.bool_]

    @classmethod
    def fit(cls, sample: Floats) -> "RayFinder":
        """Learn from finite spectra that may themselves hold rays."""
        marks = ray_like(sample)
        protected, step = recurring(marks), max(1, min(3, len(sample) // _LEAST_ROUGH))
        some, struck = np.ascontiguousarray(sample[::step]), marks[::step].any(axis=1)
        cleaned, usual = some.copy(), None
        cleaned[struck] = _without_lone_rays(some[struck], protected)
        for rank, spectra in ((3, some), (MAX_RANK // 2, some), (MAX_RANK, sample)):
            usual = _background(cleaned, rank, usual)
            rows, mended = cls(usual, protected).mend(spectra)
            cleaned = spectra.copy()
            cleaned[rows] = mended
        return cls(_background(cleaned, MAX_RANK, usual), protected)

    def mend(
        self, spectra: Floats, neighbours: Neighbours | None = None
    ) -> tuple[NDArray[np.intp], Floats]:
        """The rows of these finite spectra that have rays, and those rows without them."""
        rows = np.flatnonzero(suspects(spectra, self.usual))
        doubted = spectra[rows]
        rays = find_rays(doubted, _without_lone_rays(doubted, self.protected), self.usual)
        if neighbours is not None and (struck := rays.any(axis=1)).any():
            rays[struck] = self._unshared(rays[struck], neighbours(rows[struck]))
        struck = rays.any(axis=1)
        return rows[struck], doubted[struck] - rays[struck] * self.usual.deviation

    def _unshared(self, rays: Floats, around: Floats) -> Floats:
        """Drop the features that two neighbours show too: a ray strikes one exposure only."""
        usual, shape = self.usual, around.shape
        around = (around.reshape(-1, shape[-1]) - usual.mean) / usual.deviation
        around[np.isnan(around[:, 0])] = 0
        around = (around - (around @ usual.basis.T) @ usual.basis).reshape(shape)
        edges = np.diff(rays != 0, axis=1, prepend=False, append=False)
        for (row, start), (_, stop) in np.argwhere(edges).reshape(-1, 2, 2).tolist():
            ray, echoes = rays[row, start:stop], around[row, :, start:stop]
            size = float(np.linalg.norm(ray))
            if sorted((echoes @ ray).tolist())[-2] > size * max(3.5, 0.3 * size):
                ray[:] = 0
        return rays


def _without_lone_rays(spectra: Floats, protected: NDArray[np.bool_]) -> Floats:
    cleaned = spectra.copy()
    remove_lone_rays(cleaned, protected)
    return cleaned


def _background(spectra: Floats, rank: int, earlier: Background | None) -> Background:
    """Fit to spectra that are nearly free of rays, and use up their array."""
    (n, n_bands), mean = spectra.shape, spectra.mean(axis=0)
    least = 1e-5 * max(spectra.max(), -spectra.min())
    deviation = earlier.deviation if earlier else np.ones(n_bands, np.float32)
    centred = np.divide(np.subtract(spectra, mean, out=spectra), deviation, out=spectra)
    axes = rough_axes(centred, min(rank, n // 8, n_bands // 8), n_rounds=2)
    scores = centred @ axes.T
    # A component that one spectrum dominates is that spectrum's ray.
    shared = (scores**2).max(axis=0) < 0.5 * (scores**2).sum(axis=0)
    axes, fitted = axes[shared], scores[:, shared] @ axes[shared]
    residual = np.subtract(centred, fitted, out=centred)
    sizes = np.sort(np.abs(residual[:: n // 200 + 1].T, order="C"))
    spread = _clipped_deviation(residual, 8 * sizes[:, sizes.shape[1] // 2])
    spread = np.maximum(spread, least / deviation + np.float32(1e-30))
    growth, lags = _noise_moments(residual, fitted, spread)
    basis = np.ascontiguousarray(np.linalg.qr((axes / spread).T)[0].T)
    deviation, whitening = deviation * spread, _whitening(lags)
    weights = unexplained_weights(basis, deviation), _box_weights(whitening, n_bands)
    return Background(mean, deviation, basis, whitening, growth, *weights)


def _box_weights(whitening: Floats, n_bands: int) -> Floats:
    weights = np.zeros((MAX_WIDTH, n_bands), np.float32)
    for last, row in enumerate(weights):
        row[: n_bands - last] = 1 / np.linalg.norm(np.convolve(np.ones(last + 1), whitening))
    return weights


@kernel(fastmath=True)
def _clipped_deviation(residual: Floats, limit: Floats) -> Floats:
    """Of each column, unmoved by rays that are still there."""
    squares = np.zeros(len(limit), np.float32)
    for row in range(len(residual)):
        for i in range(len(limit)):
            squares[i] += min(abs(residual[row, i]), limit[i]) ** 2
    for i in range(len(limit)):
        squares[i] = np.sqrt(squares[i] / len(residual))
    return squares


@kernel(fastmath=True, error_model="numpy")
def _noise_moments(residual: Floats, fitted: Floats, spread: Floats) -> tuple[Floats, Doubles]:
    """In units of ``spread``: how the residual's variance grows with the fitted value in each
    band, and its correlation at each lag."""
    n, n_bands = residual.shape
    rise, energy, x = np.zeros((3, n_bands), np.float32)
    lags, most = np.zeros(MEMORY + 1), np.float32(5)
    for row in range(n):
        for i in range(n_bands):
            x[i], level = min(max(residual[row, i] / spread[i], -most), most), fitted[row, i]
            rise[i] += (x[i] * x[i] - np.float32(1)) * (level / spread[i])
            energy[i] += (level / spread[i]) * (level / spread[i])
        for lag in range(MEMORY + 1):
            later, total = x[lag:], np.float32(0)
            for i in range(len(later)):
                total += x[i] * later[i]
            lags[lag] += total / (n * len(later))
    for i in range(n_bands):
        rise[i] = max(rise[i] / (energy[i] + 9 * n), 0)
    return rise, lags


def _whitening(lags: Doubles) -> Floats:
    """The autoregressive filter, by Yule and Walker, scaled to give unit variance."""
    lags[0] = max(1.05 * lags[0], 0.05)  # the margin keeps the filter from amplifying band shapes
    coefficients = scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])
    taps = np.append(1, -coefficients) / np.sqrt(lags[0] - coefficients @ lags[1:])
    return taps.astype(np.float32)
