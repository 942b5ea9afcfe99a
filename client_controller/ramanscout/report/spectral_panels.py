"""Curves on a spectral axis, stacked above one another."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ramanscout.report.canvas import (
    AXIS_LABELS,
    NotebookFigure,
    literal,
)
from ramanscout.spectra.axes import band_step
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.dataset import AxisUnit


def stacked_panels(
    count: int, axis_unit: AxisUnit, height_in: float, left: float = 0.06
) -> tuple[Figure, list[Axes]]:
    """Panels above one another, on one spectral axis."""
    height = count * height_in + 0.65
    figure = NotebookFigure(figsize=(7.4, height))
    box = {"left": left, "right": 0.965, "bottom": 0.52 / height, "top": 1 - 0.13 / height}
    panels = figure.subplots(count, sharex=True, squeeze=False, gridspec_kw={**box, "hspace": 0.12})
    for axes in panels[:, 0]:
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0)
    panels[-1, 0].set_xlabel(AXIS_LABELS[axis_unit])
    return figure, list(panels[:, 0])


def name_panel(axes: Axes, name: str) -> None:
    """For curves in arbitrary units: a name in the corner, and no scale."""
    axes.text(
        0.995, 0.97, literal(name[:40]), transform=axes.transAxes, ha="right", va="top", size=9
    )
    axes.set_yticks([])


def gapped(axis: Doubles, values: NDArray[np.floating]) -> tuple[Doubles, Doubles]:
    """Break a curve where bands were masked."""
    gaps = np.flatnonzero(np.diff(axis) > 4 * band_step(axis)) + 1
    return np.insert(axis, gaps, axis[gaps]), np.insert(values.astype(float), gaps, np.nan)


def draw_loading(
    axes: Axes, axis: Doubles, loading: NDArray[np.floating], colours: tuple[str, str]
) -> None:
    """Fill the negative and the positive parts in their colours, and label the strongest peaks."""
    x, y = gapped(axis, loading)
    axes.plot(x, y, color="0.2", lw=0.5)
    axes.fill_between(x, np.minimum(y, 0), color=colours[0], lw=0)
    axes.fill_between(x, np.maximum(y, 0), color=colours[1], lw=0)
    for sign in (-1, 1):
        left = sign * loading / (np.abs(loading).max() + 1e-30)
        summit = (left >= np.r_[left[1:], 0]) & (left >= np.r_[0, left[:-1]])
        left = np.where(summit, left, 0)
        for _ in range(5):
            if left[peak := int(left.argmax())] < 0.25:
                break
            axes.annotate(
                f"{axis[peak]:.0f}", (axis[peak], loading[peak]), (0, 1.5 * sign), size=7,
                textcoords="offset points", ha="center", va="bottom" if sign > 0 else "top",
            )  # fmt: skip
            left[np.abs(axis - axis[peak]) < 0.055 * np.ptp(axis)] = 0
    axes.margins(x=0.015, y=0.25)
