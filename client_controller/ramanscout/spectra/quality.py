"""Which spectra can be used, and why the others cannot."""

import enum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.errors import InputError
from ramanscout.kernels import kernel
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.noise import Floats

MAX_BANDS = 100_000


class Flag(enum.IntFlag):
    """What was found in a spectrum. A cosmic ray is mended; the others make it unusable."""

    SATURATED = 1
    EMPTY = 2
    NON_FINITE = 4
    COSMIC_RAY = 8


UNUSABLE = int(Flag.SATURATED | Flag.EMPTY | Flag.NON_FINITE)
_SATURATED, _EMPTY, _NON_FINITE = int(Flag.SATURATED), int(Flag.EMPTY), int(Flag.NON_FINITE)


def as_numbers(spectra: ArrayLike) -> NDArray[np.number]:
    """Spectra as a real array whose last axis is the bands, without copying."""
    if isinstance(spectra, Spectra):
        raise InputError("An array of counts is needed. Pass the spectra's .intensity.")
    try:
        array = np.asarray(spectra)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Spectra must be a dense, not sparse, array of numbers: {error}"
        ) from None
    if array.dtype.kind not in "iufb" or array.ndim == 0:
        raise InputError(f"Spectra must be an array of real numbers, not of {array.dtype}.")
    if not 0 < array.shape[-1] <= MAX_BANDS:
        raise InputError(
            f"Spectra need 1 to {MAX_BANDS} bands in their last axis; the shape is {array.shape}."
        )
    return array


def usable(flags: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return flags & UNUSABLE == 0


def count_flags(flags: NDArray[np.integer]) -> dict[str, int]:
    """How many spectra carry each flag, by its lower-case name."""
    return {
        name.lower(): int(np.count_nonzero(flags & int(flag)))
        for name, flag in Flag.__members__.items()
    }


@kernel(fastmath={"reassoc"})
def blank_non_finite(spectra: Floats) -> NDArray[np.uint8]:
    """Flag spectra with NaN or infinity and zero them, so that later kernels need not care."""
    flags = np.zeros(len(spectra), np.uint8)
    for row in range(len(spectra)):
        x = spectra[row]
        energy = np.float32(0)
        for i in range(len(x)):
            energy += x[i] * x[i]
        if not np.isfinite(energy):
            flags[row] = _NON_FINITE
            x[:] = 0
    return flags


def flag_levels(spectra: Floats, saturation: float | None, flags: NDArray[np.uint8]) -> None:
    """Add the flags of constant and of clipped spectra.

    Clipping also shows without a stated ``saturation``: as the top of a 16-bit converter, or as
    a plateau at counts so high that noise would break it.
    """
    _flag_levels(spectra, float(min(saturation or 1e38, 1e38)), flags)


@kernel(fastmath=True)
def _flag_levels(spectra: Floats, saturation: float, flags: NDArray[np.uint8]) -> None:
    for row in range(len(spectra)):
        # Positive floats rank as their bits do, and only integer maxima are vectorised.
        bits = spectra[row].view(np.int32)
        top_bits, n_top = bits.max(), 0
        for i in range(len(bits)):
            n_top += bits[i] == top_bits
        top = np.int32(top_bits).view(np.float32)
        if flags[row] & _NON_FINITE:
            continue
        if top >= saturation or top == 65535 or (n_top >= 4 and top >= 4000):
            flags[row] |= _SATURATED
        elif n_top == len(bits) > 1:
            flags[row] |= _EMPTY


def measured_bands(sample: NDArray[np.number], bands: NDArray[np.intp]) -> NDArray[np.intp]:
    """Drop the bands that no spectrum of the sample has, lest one dead band cost every spectrum."""
    measured = np.isfinite(sample).any(axis=0)[bands]
    return bands[measured] if measured.any() else bands
