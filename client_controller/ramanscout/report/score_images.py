"""Principal component scores as colours, for figures and for the view."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.report.style import rgb

PC_COLOURS = (
    ("#0072B2", "#E69F00"), ("#009E73", "#CC79A7"), ("#56B4E9", "#D55E00"),
    ("#332288", "#DDCC77"), ("#117733", "#882255"),
)  # fmt: skip
"""For the lowest and the highest scores of each principal component."""


def pc_colours(component: int) -> tuple[str, str]:
    return PC_COLOURS[component % len(PC_COLOURS)]


def quartile_overlay(scores: NDArray[np.floating], component: int) -> NDArray[np.uint8]:
    """RGBA with the lowest and highest quarter of the scores coloured and the rest transparent."""
    overlay = np.zeros((*scores.shape, 4), np.uint8)
    if np.isfinite(scores).any():
        low, high = np.nanquantile(scores, [0.25, 0.75])
        for colour, chosen in zip(
            pc_colours(component), (scores < low, scores > high), strict=True
        ):
            overlay[chosen] = (*rgb(colour), 255)
    return overlay
