"""Cosmic rays in a set of spectra, found in what the set's principal components leave over.

Real bands, however narrow, recur and so lie in the components. What is left is tested against
ray shapes and band shapes, and last against the neighbouring pixels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ramanscout.spectra.chunks import gather
from ramanscout.spectra.components import Doubles, rough_axes
from ramanscout.spectra.lone_rays import remove_lone_rays, sharp_bands
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.ray_search import MEMORY, find_rays, unexplained_lengths

MIN_SPECTRA = 24
"""Fewer spectra say too little about one another."""
SAMPLE_SIZE = 1500
MAX_RANK = 12
_ROUGH_SIZE = 600

Neighbours = Callable[[NDArray[np.intp]], Floats]
"""Gives [n, 8, n_bands] counts of the pixels around the given rows, NaN where there is none."""


@dataclass(frozen=True, eq=False)
class RayFinder:
    mean: Floats
    deviation: Floats
    """Of each band's residual. The basis and the residuals are in these units."""
    basis: Floats
    whitening: Doubles
    """Filter that makes the residual white, for data that were smoothed or interpolated."""
    shot_noise: Floats
    """How the residual's variance grows with the counts above the mean, in each band."""
    protected: NDArray[np.bool_]

    @classmethod
    def fit(cls, sample: Floats) -> "RayFinder":
        """Learn from finite spectra that may themselves hold rays."""
        protected = sharp_bands(sample)
        # The early rounds only tell rays from components, for which fewer spectra do.
        some = sample[:: len(sample) // _ROUGH_SIZE + 1]
        cleaned, deviation = some.copy(), np.ones(sample.shape[1], np.float32)
        remove_lone_rays(cleaned, protected)
        for rank, spectra in ((3, some), (MAX_RANK // 2, some), (MAX_RANK, sample)):
            finder = cls._fit(cleaned, deviation, rank, protected)
            deviation, cleaned = finder.deviation, finder._clean_all(spectra)
        return cls._fit(cleaned, deviation, MAX_RANK, protected)

    @classmethod
    def _fit(
        cls, spectra: Floats, deviation: Floats, rank: int, protected: NDArray[np.bool_]
    ) -> "RayFinder":
        n, n_bands = spectra.shape
        mean = spectra.mean(axis=0)
        centred = (spectra - mean) / deviation
        axes = rough_axes(centred, min(rank, n // 8, n_bands // 8))
        scores = centred @ axes.T
        # A component that one spectrum dominates is that spectrum's ray.
        shared = (scores**2).max(axis=0) < 0.5 * (scores**2).sum(axis=0)
        axes, fitted = axes[shared], scores[:, shared] @ axes[shared]
        residual = np.subtract(centred, fitted, out=centred)
        spread = _clipped_deviation(residual)
        spread = np.maximum(spread, 1e-5 * np.abs(spectra).max() / deviation + 1e-30)
        np.clip(np.divide(residual, spread, out=residual), -5, 5, out=residual)
        fitted /= spread
        rise = np.einsum("ij,ij,ij->j", residual, residual, fitted) - fitted.sum(axis=0)
        growth = rise / (np.einsum("ij,ij->j", fitted, fitted) + 9 * n)
        basis = np.linalg.qr((axes / spread).T)[0].T
        return cls(
            mean, deviation * spread, np.ascontiguousarray(basis), _whitening(residual),
            np.maximum(growth, 0).astype(np.float32), protected,
        )  # fmt: skip

    def clean(
        self, spectra: Floats, neighbours: Neighbours | None = None
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """A copy of finite spectra without their rays, and which of them had any."""
        start = spectra.copy()
        remove_lone_rays(start, self.protected)
        rays = find_rays(
            self._standard(spectra),
            self._standard(start),
            self.basis,
            self.whitening,
            self.shot_noise,
            self.deviation,
            self._lengths,
        )
        rows = np.flatnonzero(rays.any(axis=1))
        if neighbours is not None and len(rows):
            rays[rows] = self._unshared(rays[rows], neighbours(rows))
        cleaned, struck = spectra.copy(), np.zeros(len(spectra), bool)
        cleaned[rows] -= rays[rows] * self.deviation
        struck[rows] = rays[rows].any(axis=1)
        return cleaned, struck

    def _clean_all(self, spectra: Floats) -> Floats:
        return gather(len(spectra), len(self.mean), lambda run: self.clean(spectra[run]))[0]

    @cached_property
    def _lengths(self) -> Doubles:
        return unexplained_lengths(self.basis, self.deviation)

    def _standard(self, spectra: Floats) -> Floats:
        return (spectra - self.mean) / self.deviation

    def _unshared(self, rays: Floats, around: Floats) -> Floats:
        """Drop the features that two neighbours show too: a ray strikes one exposure only."""
        around = np.nan_to_num(self._standard(around))
        around -= (around @ self.basis.T) @ self.basis
        edges = np.diff(rays != 0, axis=1, prepend=False, append=False)
        for (row, start), (_, stop) in np.argwhere(edges).reshape(-1, 2, 2):
            ray, echoes = rays[row, start:stop], around[row, :, start:stop]
            size = float(np.linalg.norm(ray))
            second = np.sort(echoes @ ray / size)[-2]
            if second > max(3.5, 0.3 * size):
                ray[:] = 0
        return rays


def _clipped_deviation(residual: Floats) -> Floats:
    """Of each column, unmoved by rays that are still there."""
    limit = 8 * np.median(np.abs(residual[:: len(residual) // 200 + 1]), axis=0)
    clipped = np.clip(residual, -limit, limit)
    return np.sqrt(np.einsum("ij,ij->j", clipped, clipped) / len(clipped))


def _whitening(residual: Floats) -> Doubles:
    """The autoregressive filter, by Yule and Walker, scaled to give unit variance."""
    pairs = ((residual[:, k:], residual[:, : -k or None]) for k in range(MEMORY + 1))
    lags = np.array([np.einsum("ij,ij->i", a, b).sum(dtype=float) / a.size for a, b in pairs])
    lags[0] = max(1.05 * lags[0], 0.05)  # the margin keeps the filter from amplifying band shapes
    coefficients = scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])
    return np.r_[1, -coefficients] / np.sqrt(lags[0] - coefficients @ lags[1:])
