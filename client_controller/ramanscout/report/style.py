"""Colours that every figure, export and page shares."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA, UNKNOWN

# Okabe and Ito's palette for colour-blind readers, then Tol's muted one.
CLASS_COLOURS = (
    "#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#0072B2", "#D55E00", "#F0E442",
    "#332288", "#88CCEE", "#44AA99", "#117733", "#999933", "#DDCC77", "#CC6677", "#882255",
)  # fmt: skip
SPECIAL_COLOURS = {UNKNOWN: "#FFFFFF", NO_DATA: "#8C8C8C"}


def rgb(colour: str) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


def class_colour(label: int) -> str:
    return SPECIAL_COLOURS.get(label) or CLASS_COLOURS[label % len(CLASS_COLOURS)]


def colourise(labels: NDArray[np.integer]) -> NDArray[np.uint8]:
    """An RGB image of a label image."""
    codes = [class_colour(label) for label in range(NO_DATA, int(labels.max(initial=0)) + 1)]
    return np.array(list(map(rgb, codes)))[labels.astype(np.int16) - NO_DATA]
