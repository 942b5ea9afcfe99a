"""The figures of the sparse-sampling paper. Each takes plain arrays, so it serves any map."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import NDArray
from scipy import ndimage

from ramanscout.labels import NO_DATA
from ramanscout.report.canvas import (
    PixelSize,
    add_key,
    class_key,
    literal,
    map_figure,
    new_figure,
    show_map,
)
from ramanscout.report.style import colourise, rgb

Labels = NDArray[np.integer]
UNMEASURED, SAME, DIFFERENT = "#1B1F27", "#DDDDDD", "#B2182B"
_CURVE_STYLES = [("#0072B2", "-"), ("#D55E00", ":"), ("#009E73", "--"), ("#CC79A7", "-.")]


def points_image(labels: Labels, measured: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.where(measured[..., None], colourise(labels), rgb(UNMEASURED))


def measured_points(
    labels: Labels,
    measured: NDArray[np.bool_],
    class_names: Sequence[str],
    pixel_size_um: PixelSize,
) -> Figure:
    key = [*class_key(labels[measured], class_names), ("not measured", UNMEASURED)]
    return _keyed_map(points_image(labels, measured), key, pixel_size_um)


def class_map(labels: Labels, class_names: Sequence[str], pixel_size_um: PixelSize) -> Figure:
    return _keyed_map(colourise(labels), class_key(labels, class_names), pixel_size_um)


def differing(labels: Labels, reference: Labels) -> NDArray[np.bool_]:
    return (labels != reference) & (labels != NO_DATA) & (reference != NO_DATA)


def error_map(labels: Labels, reference: Labels, pixel_size_um: PixelSize) -> Figure:
    image = np.where(differing(labels, reference)[..., None], rgb(DIFFERENT), rgb(SAME))
    return _keyed_map(image, [("same", SAME), ("different", DIFFERENT)], pixel_size_um)


def weighted_classes(
    labels: Labels, intensity: NDArray[Any], class_names: Sequence[str], pixel_size_um: PixelSize
) -> Figure:
    """Class colours dimmed by integrated intensity, which is NaN where not measured."""
    filled = fill_within_classes(labels, intensity)
    known = filled[np.isfinite(filled)]
    brightest = max(np.percentile(known, 99), np.finfo(float).tiny) if known.size else 1
    # Screens show value to the power 2.2, so this makes the light proportional to the counts.
    weight = np.nan_to_num(filled / brightest, nan=1).clip(0, 1) ** (1 / 2.2)
    image = (colourise(labels) * weight[..., None]).astype(np.uint8)
    return _keyed_map(image, class_key(labels, class_names), pixel_size_um)


def fill_within_classes(labels: Labels, values: NDArray[Any]) -> NDArray[np.float64]:
    """Interpolate NaN from measured pixels of the same class, so that edges stay sharp."""
    filled = np.array(values, float)
    for label in np.unique(labels[labels != NO_DATA]):
        inside = labels == label
        known = inside & np.isfinite(values)
        if not known.any() or not (wanted := inside & ~known).any():
            continue
        # Normalised averages at doubling widths: the narrowest that finds data prevails.
        total, weight = np.where(known, values, 0.0), known.astype(float)
        sums = np.full(labels.shape, 1e-9 * total.sum() / weight.sum())
        weights = np.full(labels.shape, 1e-9)
        for width in (3, 5, 9, 17, 33, 65):
            total, weight = (ndimage.uniform_filter(a, width) for a in (total, weight))
            sums += total / width**2
            weights += weight / width**2
        filled[wanted] = (sums / weights)[wanted]
    return filled


def value_map(
    image: NDArray[Any],
    label: str,
    pixel_size_um: PixelSize,
    limits: tuple[float, float],
    colours: str = "viridis",
) -> Figure:
    """An image of numbers under its colour bar. NaN is left blank."""
    figure, axes = map_figure(image.shape, pixel_size_um, headroom_in=0.45)
    box, inch = axes.get_position(), 1 / figure.get_figheight()
    axes.set_position((box.x0, box.y0, box.width, box.height - 0.45 * inch))
    shown = show_map(axes, image, pixel_size_um, cmap=colours, vmin=limits[0], vmax=limits[1])
    bar_axes = figure.add_axes((box.x0 + 0.05, box.y1 - 0.36 * inch, box.width - 0.1, 0.09 * inch))
    bar = figure.colorbar(shown, bar_axes, orientation="horizontal", ticklocation="top")
    bar.set_label(literal(label), fontsize=9, labelpad=2)
    bar_axes.tick_params(labelsize=8, pad=1, length=2)
    return figure


def error_against_share(
    curves: Mapping[str, tuple[NDArray[Any], NDArray[Any]]],
    estimates: NDArray[np.float64] | None = None,
    target: float | None = None,
    floor: float = 1e-4,
) -> Figure:
    """Named curves of share measured and share wrong; ``floor`` stands in for no error.

    ``estimates`` has rows of share measured, estimated error, and its low and high bound.
    """
    figure, axes = new_figure(8.4, 3.2)
    if estimates is not None and len(estimates):
        share, value, low, high = estimates.T
        bounds = np.maximum([low, high], floor)
        axes.fill_between(share, *bounds, color="0.87", lw=0, label="audits: 95% interval")
        axes.plot(share, np.maximum(value, floor), color="0.4", lw=1, label="audits: estimate")
    for index, (name, (share, error)) in enumerate(curves.items()):
        colour, dashes = _CURVE_STYLES[index % len(_CURVE_STYLES)]
        axes.plot(share, np.maximum(error, floor), dashes, color=colour, label=literal(name))
    if target:
        axes.axhline(target, color="black", lw=0.8, ls="--", label="target")
    axes.set(yscale="log", xlabel="Pixels measured", ylabel="Pixels wrong", xlim=(0, None))
    axes.set_ylim(max(axes.get_ylim()[0], floor * 0.9), 1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.3g}%"))
    axes.set_position(axes.get_position().from_extents(0.1, 0.16, 0.76, 0.96))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False, fontsize=9, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _keyed_map(
    image: NDArray[np.uint8], key: list[tuple[str, str]], pixel_size_um: PixelSize
) -> Figure:
    figure, axes = map_figure(image.shape, pixel_size_um)
    show_map(axes, image, pixel_size_um)
    add_key(axes, key)
    return figure
