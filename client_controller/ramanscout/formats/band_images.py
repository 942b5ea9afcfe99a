"""Images of a map's counts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.grids import is_raster, to_image
from ramanscout.spectra.dataset import Spectra

_PASS_BYTES = 256_000_000
"""Of band images gathered in one pass over the spectra."""


def band_image(data: Spectra, band: tuple[float, float] | None = None) -> NDArray[np.float32]:
    """Counts summed over a band, or over all. NaN where nothing was measured."""
    low, high = sorted(band) if band else (-np.inf, np.inf)
    within = (data.axis >= low) & (data.axis <= high)
    if not within.any():
        raise InputError(
            f"No band lies between {low:g} and {high:g}. "
            f"The axis runs from {data.axis.min():g} to {data.axis.max():g} {data.axis_unit}."
        )
    # A dead band, not finite in any spectrum, would blank the whole image.
    alive = np.isfinite(data.block[:: len(data) // 200 + 1]).any(axis=0)
    within = within & alive if (within & alive).any() else within
    sums = np.concatenate([c.sum(axis=1, dtype=float, where=within) for _, c in data.chunks()])
    return _on_grid(data, sums[None])[0]


def _on_grid(data: Spectra, values: NDArray[Any]) -> NDArray[np.float32]:
    """[n, n_spectra] as n images. Spectra of unequal exposure are scaled to the shortest."""
    if isinstance(exposure_s := data.exposure_s, np.ndarray):
        values = values * (exposure_s.min() / exposure_s).astype(np.float32)
    if is_raster(data) and data.shape:
        return values.astype(np.float32, copy=False).reshape(-1, *data.shape)
    return np.array([to_image(data, plane.astype(np.float32), np.nan) for plane in values])


def band_planes(data: Spectra) -> Iterator[NDArray[np.float32]]:
    """An image of each band, without holding the whole map."""
    n_pixels = max(len(data), int(np.prod(data.shape or 0)))
    step = max(_PASS_BYTES // (8 * n_pixels), 1)
    for first in range(0, len(data.axis), step):
        values = np.empty((len(data.axis[first : first + step]), len(data)), np.float32)
        for rows, counts in data.chunks():
            values[:, rows] = counts[:, first : first + step].T
        yield from _on_grid(data, values)
