"""From a value for each spectrum to images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.spectra.dataset import Spectra

PC_COLOURS = (
    ("#0072B2", "#E69F00"), ("#009E73", "#CC79A7"), ("#56B4E9", "#D55E00"),
    ("#332288", "#DDCC77"), ("#117733", "#882255"),
)  # fmt: skip
"""For the lowest and the highest scores of each principal component."""


def pc_colours(component: int) -> tuple[str, str]:
    return PC_COLOURS[component % len(PC_COLOURS)]


def to_image(data: Spectra, values: NDArray[Any], fill: float) -> NDArray[Any]:
    """Put [n_spectra, ...] on the grid. Of repeated pixels the last counts; gaps get ``fill``."""
    if data.shape is None or data.pixels is None:
        raise InputError(f"{data.source or 'The data'} has no grid, so it gives no image.")
    image = np.full((*data.shape, *values.shape[1:]), fill, np.result_type(values, fill))
    image[data.pixels[:, 0], data.pixels[:, 1]] = values
    return image


def quartile_overlay(scores: NDArray[np.floating], component: int) -> NDArray[np.uint8]:
    """RGBA with the lowest and highest quarter of the scores coloured and the rest transparent."""
    overlay = np.zeros((*scores.shape, 4), np.uint8)
    if np.isfinite(scores).any():
        low, high = np.nanquantile(scores, [0.25, 0.75])
        for colour, chosen in zip(
            pc_colours(component), (scores < low, scores > high), strict=True
        ):
            overlay[chosen] = (*bytes.fromhex(colour[1:]), 255)
    return overlay
