"""Checking spectral axes, and carrying spectra from one axis to another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.errors import InputError

Axis = NDArray[np.float64]

TOLERANCE_BANDS = 0.1
"""Axes that differ by less are the same axis, rounded differently."""


def as_axis(axis: ArrayLike, n_bands: int | None = None) -> Axis:
    try:
        values = np.array(axis, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("The axis must be a list of numbers, one for each band.") from None
    if values.ndim != 1 or len(values) == 0 or not np.isfinite(values).all():
        raise InputError("The axis must be a list of finite numbers, one for each band.")
    if n_bands is not None and len(values) != n_bands:
        raise InputError(f"The axis has {len(values)} values but the spectra have {n_bands} bands.")
    return values


def raman_shift(wavelength_nm: Axis, laser_nm: float) -> Axis:
    return 1e7 / laser_nm - 1e7 / wavelength_nm


def band_step(axis: Axis) -> float:
    """The usual distance between neighbouring bands."""
    return float(np.median(np.diff(np.sort(axis)))) if len(axis) > 1 else 1.0


def describe_axis(axis: Axis) -> str:
    return f"{len(axis)} bands from {axis.min():.6g} to {axis.max():.6g}"


def matching_bands(axis: Axis, wanted: Axis) -> NDArray[np.intp] | None:
    """Where each wanted band lies in ``axis``, or None unless they all do, without gaps."""
    order = np.argsort(axis, kind="stable")
    rising, tolerance = axis[order], TOLERANCE_BANDS * band_step(wanted)
    if len(axis) == len(wanted) and np.abs(rising - np.sort(wanted)).max() <= tolerance:
        return order[np.argsort(np.argsort(wanted, kind="stable"))]
    nearest = np.rint(np.interp(wanted, rising, np.arange(len(axis)))).astype(np.intp)
    return order[nearest] if np.abs(rising[nearest] - wanted).max() <= tolerance else None


@dataclass(frozen=True)
class Resampler:
    """Linear interpolation from one rising axis to another. The ends are held, not extrapolated."""

    left: NDArray[np.intp]
    fraction: NDArray[np.float32]

    @classmethod
    def between(cls, source: Axis, target: Axis) -> "Resampler":
        position = np.interp(target, source, np.arange(len(source)))
        left = np.minimum(position.astype(np.intp), len(source) - 2)
        return cls(left, (position - left).astype(np.float32))

    def __call__(self, spectra: NDArray[np.float32]) -> NDArray[np.float32]:
        low, high = spectra.take(self.left, axis=1), spectra.take(self.left + 1, axis=1)
        return low + self.fraction * (high - low)
