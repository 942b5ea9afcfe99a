"""The first step for any spectrum: picking its bands, flagging it and removing rays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.axes import Resampler
from ramanscout.spectra.chunks import gather
from ramanscout.spectra.lone_rays import ray_like, recurring, remove_lone_rays
from ramanscout.spectra.noise import Floats, noise_level
from ramanscout.spectra.quality import Flag, blank_non_finite, flag_levels

_COSMIC_RAY = np.uint8(Flag.COSMIC_RAY)


class Cleaned(NamedTuple):
    """Counts in the chosen bands, rising, without cosmic rays."""

    counts: Floats
    noise: Floats
    """Standard deviation of each spectrum's noise, per band."""
    flags: NDArray[np.uint8]

    def take(self, rows: slice | NDArray[Any]) -> "Cleaned":
        return Cleaned(self.counts[rows], self.noise[rows], self.flags[rows])


class Cleaner:
    """Picks bands, flags unusable spectra and removes rays; then resamples, if asked to.

    Resampling comes last because it would blunt rays and hide the noise.
    """

    def __init__(
        self,
        bands: NDArray[np.intp],
        protected: NDArray[np.bool_] | None,
        saturation: float | None = None,
        resampler: Resampler | None = None,
    ) -> None:
        """``protected`` marks sharp real lines among the bands; None turns despiking off."""
        self.bands, self.protected, self.resampler = bands, protected, resampler
        self._saturation = saturation
        self._run = slice(bands[0], bands[-1] + 1) if (np.diff(bands) == 1).all() else None
        # Bands interpolated from one measured band share its noise, which so averages out less.
        self._noise_gain = np.float32(
            np.sqrt(max(1, len(resampler.left) / len(bands))) if resampler else 1
        )

    @classmethod
    def learn(
        cls,
        rows: NDArray[Any],
        bands: NDArray[np.intp],
        despike: bool,
        classes: NDArray[np.integer] | None = None,
        saturation: float | None = None,
    ) -> "Cleaner":
        """A cleaner that spares the sharp lines which recur in ``rows`` or in one class."""
        if not despike:
            return cls(bands, None, saturation)
        picker = cls(bands, None)

        def marks(run: slice) -> list[NDArray[np.bool_]]:
            counts = picker.select(rows[run])
            blank_non_finite(counts)
            return [ray_like(counts)]

        return cls(bands, recurring(gather(len(rows), len(bands), marks)[0], classes), saturation)

    def select(self, rows: NDArray[Any]) -> Floats:
        """A float32 copy of the chosen bands."""
        chosen = rows[:, self._run] if self._run else rows.take(self.bands, axis=1)
        return np.array(chosen, dtype=np.float32, order="C")

    def __call__(self, rows: NDArray[Any]) -> Cleaned:
        counts = self.select(rows)
        return self.finish(counts, blank_non_finite(counts))

    def finish(self, counts: Floats, flags: NDArray[np.uint8]) -> Cleaned:
        """Go on, in place, from selected and finite counts."""
        if self.protected is not None:
            flags |= remove_lone_rays(counts, self.protected) * _COSMIC_RAY
        flag_levels(counts, self._saturation, flags)
        noise = noise_level(counts)
        if self.resampler:
            return Cleaned(self.resampler(counts), noise * self._noise_gain, flags)
        return Cleaned(counts, noise, flags)
