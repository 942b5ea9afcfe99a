"""Cleaning the spectra of a map with the help of their neighbours."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.cosmic_rays import Despiker
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.map_rays import SAMPLE_SIZE
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.preprocessing import Cleaned, Cleaner
from ramanscout.spectra.quality import Flag, blank_non_finite


class MapCleaner:
    """As ``cleaner``, except that it finds rays by comparing the spectra of one map."""

    def __init__(self, data: Spectra, cleaner: Cleaner, sample_size: int = SAMPLE_SIZE) -> None:
        self._data = data
        self._cleaner = Cleaner(cleaner.bands, None, data.saturation, cleaner.resampler)
        wanted = cleaner.protected is not None
        self._despiker = (
            Despiker(self._load, len(data), data.pixels, sample_size) if wanted else None
        )

    def __call__(self, rows: NDArray[np.intp]) -> Cleaned:
        counts = self._cleaner.select(self._data.block[rows])
        flags = blank_non_finite(counts)
        if self._despiker:
            counts, struck = self._despiker(counts, rows)
            flags[struck] |= np.uint8(Flag.COSMIC_RAY)
        return self._cleaner.finish(counts, flags)

    def _load(self, rows: NDArray[np.intp]) -> Floats:
        counts = self._cleaner.select(self._data.block[rows])
        blank_non_finite(counts)
        return counts
