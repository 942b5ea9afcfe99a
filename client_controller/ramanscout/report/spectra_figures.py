"""Pictures of spectra as they were measured."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA
from ramanscout.report.canvas import AXIS_LABELS, new_figure
from ramanscout.report.style import colourise
from ramanscout.spectra.dataset import Spectra


def spectra_plot(data: Spectra, most: int = 20) -> Figure:
    """Up to ``most`` spectra, evenly spread through the set."""
    figure, axes = new_figure(8.4, 3.2)
    rows = np.unique(np.linspace(0, len(data) - 1, most).astype(int))
    axes.plot(data.axis, data.block[rows].T, color="#0072B2", lw=0.7, alpha=len(rows) ** -0.4)
    axes.set(xlabel=AXIS_LABELS[data.axis_unit], ylabel="Counts")
    axes.ticklabel_format(axis="y", scilimits=(-3, 5))
    axes.margins(x=0)
    return figure


def value_range(image: NDArray[Any]) -> tuple[float, float]:
    """Limits that a few hot pixels do not stretch."""
    finite = image[np.isfinite(image)]
    low, high = np.percentile(finite, [0.5, 99.5]) if finite.size else (0, 1)
    return float(low), float(high if high > low else low + 1)


def false_colour(image: NDArray[Any]) -> NDArray[np.uint8]:
    """RGB, with the colour of no data where the image is not finite."""
    rgb = colormaps["viridis"](np.interp(image, value_range(image), (0, 1)), bytes=True)[..., :3]
    return np.where(np.isfinite(image)[..., None], rgb, colourise(np.array(NO_DATA)))
