"""A simulated CCD, and the band shapes from which simulated spectra are made."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

N_BANDS = 1340

Band = tuple[float, float, float]
"""Centre in cm-1, height, and full width at half maximum in cm-1."""


def shift_axis(laser_nm: float, first_cm: float, last_cm: float) -> NDArray[np.float64]:
    """Raman shifts of pixels that are evenly spaced in wavelength, as behind a grating."""
    ends_nm = 1e7 / (1e7 / laser_nm - np.array([first_cm, last_cm]))
    return 1e7 / laser_nm - 1e7 / np.linspace(ends_nm[0], ends_nm[1], N_BANDS)


def band_spectrum(axis: NDArray[np.float64], bands: Iterable[Band]) -> NDArray[np.float64]:
    """A sum of pseudo-Voigt bands."""
    centre, height, width = np.array(list(bands)).T[:, :, None]
    squared = (2 * (axis - centre) / width) ** 2
    return (height * (0.5 / (1 + squared) + 0.5 * 2.0**-squared)).sum(axis=0)


@dataclass(frozen=True)
class Ccd:
    """A cooled 16-bit camera with one count for each electron."""

    bias: float = 600.0
    read_noise: float = 5.0
    dark_per_s: float = 2.0
    rays_per_s: float = 0.04
    saturation: float = 65535.0

    def read_out(
        self,
        rate: NDArray[np.float64],
        exposure_s: float,
        rng: np.random.Generator,
        n_frames: int = 1,
    ) -> NDArray[np.float64]:
        """Counts, summed over ``n_frames`` frames, for light of ``rate`` counts a second."""
        total_s = exposure_s * n_frames
        electrons = np.minimum((rate + self.dark_per_s) * total_s, 2 * self.saturation * n_frames)
        read = rng.normal(self.bias * n_frames, self.read_noise * n_frames**0.5, len(rate))
        counts = rng.poisson(electrons) + read
        for _ in range(rng.poisson(self.rays_per_s * total_s)):
            start = rng.integers(len(rate))
            counts[start : start + rng.integers(1, 4)] += rng.uniform(500, 8000)
        return np.clip(np.rint(counts), 0, self.saturation * n_frames)
