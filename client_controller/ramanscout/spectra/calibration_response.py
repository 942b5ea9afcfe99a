"""How sensitive the instrument is at each band, from a source whose spectrum is known."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError

Floats = NDArray[np.float64]

_SECOND_RADIATION_CM_K = 1.438777
_LEAST_SIGNAL_TO_NOISE = 20.0


def lamp_spectrum(axis_cm: Floats, laser_nm: float, kelvin: float) -> Floats:
    """Photons per cm-1 from a black body, at each Raman shift, on an arbitrary scale."""
    if not 500 <= kelvin <= 10_000:
        raise InputError(f"{kelvin:g} K is no lamp's colour temperature. Give 500 to 10000.")
    wavenumber = 1e7 / laser_nm - axis_cm
    return wavenumber**2 / np.expm1(_SECOND_RADIATION_CM_K * wavenumber / kelvin)


def fit_response(axis_cm: Floats, counts: Floats, known: Floats) -> Floats:
    """Dark-subtracted counts per cm-1 over the source's known spectrum, scaled to a median of 1.

    Bands that the source barely lights, as behind an edge filter, take their neighbours' value:
    dividing by their own would only magnify noise.
    """
    noise = np.median(np.abs(np.diff(counts))) / (0.6745 * 2**0.5)
    lit = (counts > max(_LEAST_SIGNAL_TO_NOISE * noise, 0.01 * counts.max())) & (known > 0)
    if lit.mean() < 0.5:
        raise InputError(
            f"The source lights only {lit.mean():.0%} of the bands well above the noise. "
            "Check that it is on and in focus, or take more frames."
        )
    bands = np.arange(len(counts))
    ratio = (counts / np.abs(np.gradient(axis_cm)))[lit] / known[lit]
    return np.interp(bands, bands[lit], ratio) / np.median(ratio)
