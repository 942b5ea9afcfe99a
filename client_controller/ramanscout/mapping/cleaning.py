"""Cleaning the spectra of a map with the help of their neighbours."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.cleaner import Cleaned, Cleaner
from ramanscout.spectra.cosmic_rays import Despiker
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.map_rays import sample_size
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.quality import Flag, blank_non_finite


class MapCleaner:
    """As ``cleaner``, except that it finds rays by comparing the spectra of one map."""

    def __init__(self, data: Spectra, cleaner: Cleaner, n_samples: int | None = None) -> None:
        self._data = data
        self._cleaner = Cleaner(cleaner.bands, None, data.saturation, cleaner.resampler)
        wanted, n_samples = cleaner.protected is not None, n_samples or sample_size(len(data.axis))
        self._despiker = Despiker(self._load, len(data), data.pixels, n_samples) if wanted else None

    def __call__(self, rows: NDArray[np.intp]) -> Cleaned:
        counts = self._cleaner.select(self._data.block[rows])
        flags = blank_non_finite(counts)
        if self._despiker:
            struck, cleaned = self._despiker(counts, rows)
            counts[struck] = cleaned
            flags[struck] |= np.uint8(Flag.COSMIC_RAY)
        return self._cleaner.finish(counts, flags)

    def _load(self, rows: NDArray[np.intp]) -> Floats:
        counts = self._cleaner.select(self._data.block[rows])
        blank_non_finite(counts)
        return counts
