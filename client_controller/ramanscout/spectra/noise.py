"""The noise of a spectrum, judged from that spectrum alone."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel

Floats = NDArray[np.float32]

BLOCK = 64
"""Bands over which the noise is taken to be constant."""
MIN_BANDS = 16
"""With fewer bands there is no telling noise, rays or a baseline from signal."""
DEVIATIONS_PER_FOURTH_DIFFERENCE = float(np.sqrt(np.pi / 2 / 70))
"""White noise of deviation 1 has fourth differences of variance 70."""


@kernel(fastmath=True)
def block_noise(spectra: Floats) -> Floats:
    """Standard deviation of white noise in each block of bands, [n_spectra, n_blocks].

    Fourth differences all but cancel real bands. The last block takes the remainder.
    """
    n_spectra, n_bands = spectra.shape
    n_blocks = max(1, n_bands // BLOCK)
    noise = np.zeros((n_spectra, n_blocks), np.float32)
    if n_bands < MIN_BANDS:
        return noise
    for row in range(n_spectra):
        for block in range(n_blocks):
            stop = n_bands - 4 if block == n_blocks - 1 else min((block + 1) * BLOCK, n_bands - 4)
            x = spectra[row, block * BLOCK : stop + 4]
            total = np.float32(0)
            for i in range(len(x) - 4):
                outer, inner = x[i] + x[i + 4], x[i + 1] + x[i + 3]
                total += abs(outer - np.float32(4) * inner + np.float32(6) * x[i + 2])
            noise[row, block] = total * DEVIATIONS_PER_FOURTH_DIFFERENCE / (len(x) - 4)
    return noise


def noise_level(spectra: Floats) -> Floats:
    """Root mean square of the noise over all bands, [n_spectra]."""
    return _root_mean_square(block_noise(spectra))


@kernel()
def _root_mean_square(rows: Floats) -> Floats:
    result = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        total = 0.0
        for value in rows[row]:
            total += np.float64(value) ** 2
        result[row] = np.sqrt(total / rows.shape[1])
    return result
