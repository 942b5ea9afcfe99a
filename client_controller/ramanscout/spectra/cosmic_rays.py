"""Removing cosmic rays from arrays of spectra, by the best means that their shape allows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.spectra.chunks import CACHED_VALUES, on_all_cores, one_blas_thread, runs
from ramanscout.spectra.lone_rays import remove_lone_rays, sharp_bands
from ramanscout.spectra.map_rays import MIN_SPECTRA, RayFinder, sample_size
from ramanscout.spectra.noise import MIN_BANDS, Floats
from ramanscout.spectra.quality import as_numbers, blank_non_finite

_AROUND = np.array([(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c])


def despike(spectra: ArrayLike) -> NDArray[np.floating]:
    """Return a copy of [..., n_bands] in which cosmic rays are replaced and all else is as it was.

    One spectrum is judged by shape alone. Many also inform one another, and in a
    [rows, cols, n_bands] cube a feature that neighbouring pixels share is real.
    """
    array = as_numbers(spectra)
    result = np.array(array, dtype=np.result_type(array, np.float32), order="C")
    rows = result.reshape(-1, array.shape[-1])
    if rows.shape[1] < MIN_BANDS or not len(rows):
        return result
    source = array.reshape(rows.shape)
    pixels = np.argwhere(np.ones(array.shape[:2], bool)) if array.ndim == 3 else None
    despiker = Despiker(
        lambda index: _finite_floats(source[index]), len(rows), pixels, sample_size(rows.shape[1])
    )

    def clean(chunk: slice) -> None:
        for run in runs(chunk, rows.shape[1], CACHED_VALUES):
            before = _finite_floats(source[run])
            struck, after = despiker(before, np.arange(run.start, run.stop))
            given = rows[run][struck]
            changed = (after != before[struck]) & np.isfinite(given)
            rows[run][struck] = np.where(changed, after, given)

    on_all_cores(len(rows), rows.shape[1], clean)
    return result


class Despiker:
    """Cleans any rows of a set that may be on disk, with the same result in any order."""

    @one_blas_thread()
    def __init__(
        self,
        load: Callable[[NDArray[np.intp]], Floats],
        n_spectra: int,
        pixels: NDArray[np.integer] | None,
        n_samples: int,
    ) -> None:
        """``load`` gives finite spectra by row; a row of zeros stands for an unusable one."""
        self._load = load
        sample = load(spread_rows(n_spectra, n_samples))
        sample = sample[np.ptp(sample, axis=1) > 0]
        enough = len(sample) >= MIN_SPECTRA and sample.shape[1] >= MIN_BANDS
        self._finder = RayFinder.fit(sample) if enough else None
        self._protected = self._finder.protected if self._finder else sharp_bands(sample)
        self._pixels = pixels
        if pixels is not None:
            # Its spare last row and column also lie before the first, as index -1.
            self._row_at = np.full(pixels.max(axis=0) + 2, -1, np.int32)
            self._row_at[*pixels.T] = np.arange(n_spectra, dtype=np.int32)

    def __call__(self, spectra: Floats, rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
        """Which of the spectra that ``load`` gave for ``rows`` have rays, and those cleaned."""
        if self._finder is None:
            cleaned = spectra.copy()
            struck = np.flatnonzero(remove_lone_rays(cleaned, self._protected))
            return struck, cleaned[struck]
        around = None if self._pixels is None else lambda struck: self._neighbours(rows[struck])
        struck, cleaned = self._finder.mend(spectra, around)
        varied = np.ptp(spectra[struck], axis=1) > 0
        return struck[varied], cleaned[varied]

    def _neighbours(self, rows: NDArray[np.intp]) -> Floats:
        assert self._pixels is not None
        found = self._row_at[*(self._pixels[rows] + _AROUND[:, None]).T]
        around = self._load(found.clip(0).ravel().astype(np.intp)).reshape(*found.shape, -1)
        around[(found < 0) | ~around.any(axis=2)] = np.nan
        return around


def spread_rows(n_spectra: int, limit: int) -> NDArray[np.intp]:
    """Up to ``limit`` rising rows, always the same. A stride could follow one column."""
    rng = np.random.default_rng(0)
    return np.sort(rng.choice(n_spectra, min(limit, n_spectra), replace=False))


def _finite_floats(rows: NDArray[Any]) -> Floats:
    """Bridge non-finite bands, so that the rest of such a spectrum is still cleaned."""
    floats = np.array(rows, dtype=np.float32, order="C")
    for row in np.flatnonzero(blank_non_finite(floats)):
        known = np.flatnonzero(np.abs(rows[row]) < 1e15)
        if len(known):
            floats[row] = np.interp(np.arange(floats.shape[1]), known, rows[row, known])
    return floats
