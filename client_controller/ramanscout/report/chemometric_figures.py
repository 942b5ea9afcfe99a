"""Figures of preprocessing, of a classifier and of its results."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ramanscout.classify.model import Model
from ramanscout.labels import NO_DATA
from ramanscout.report.canvas import (
    NotebookFigure,
    PixelSize,
    add_key,
    class_key,
    literal,
    map_figure,
    new_figure,
    show_map,
)
from ramanscout.report.spectral_panels import draw_loading, gapped, name_panel, stacked_panels
from ramanscout.report.style import class_colour, colourise
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.dataset import AxisUnit
from ramanscout.spectra.preprocessing import Preprocessing

if TYPE_CHECKING:
    from ramanscout.mapping.validation import Validation

MAX_PANELS = 12
_GRID = 160
_OPACITY = 0.55


def preprocessing_steps(
    settings: Preprocessing, spectrum: ArrayLike, axis: ArrayLike, axis_unit: AxisUnit = "cm-1"
) -> Figure:
    steps = settings.steps(spectrum, axis)
    figure, (raw, smoothed, processed) = stacked_panels(3, axis_unit, 1.15, left=0.11)
    raw.plot(steps.axis, steps.raw, color="#D55E00", lw=0.6, label="cosmic rays")
    raw.plot(steps.axis, steps.despiked, color="0.3", lw=0.7, label="as measured")
    smoothed.plot(steps.axis, steps.smoothed, color="0.3", lw=0.7, label="smoothed")
    smoothed.plot(steps.axis, steps.baseline, color="#E69F00", lw=1.2, label="baseline")
    processed.plot(steps.axis, steps.processed, color="#0072B2", lw=0.8, label="preprocessed")
    if np.array_equal(steps.raw, steps.despiked):
        raw.lines[0].remove()
    last = "Counts" if settings.normalise == "none" else "Normalised"
    for axes, label in zip((raw, smoothed, processed), ("Counts", "Counts", last), strict=True):
        axes.set_ylabel(label)
        axes.legend(loc="upper right", frameon=False, fontsize=8, ncols=2, borderaxespad=0)
        axes.set_ylim(top=1.2 * axes.get_ylim()[1] - 0.2 * axes.get_ylim()[0])
    return figure


def lda_plane(model: Model, scores: Doubles | None = None) -> Figure:
    """The training spectra on the first two discriminants; ``scores`` are added in grey.

    The discriminant's boundaries are drawn where the plane shows them truly: for up to three
    classes. With more, each place is shaded as if it lay at the depth of the nearest class.
    """
    figure, axes = new_figure(4.5, 3.8)
    examples, labels = model.example_scores, model.example_labels
    others = examples[:0] if scores is None else scores[np.isfinite(scores).all(axis=1)]
    rng = np.random.default_rng(0)

    def flat(points: Doubles) -> Doubles:
        one_line = points.shape[1] == 1  # two classes: spread the points, to be seen
        return np.column_stack([points, rng.random(len(points))]) if one_line else points[:, :2]

    shown, grey = flat(examples), flat(others)
    ends = np.vstack([shown, *([np.quantile(grey, [0.005, 0.995], axis=0)] if len(grey) else [])])
    margin = 0.1 * np.ptp(ends, axis=0) + 1e-9
    (left, bottom), (right, top) = ends.min(axis=0) - margin, ends.max(axis=0) + margin
    x, y = np.meshgrid(np.linspace(left, right, _GRID), np.linspace(bottom, top, _GRID))
    regions = _plane_labels(model, np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    extent = (left, right, bottom, top)
    axes.imshow(colourise(regions), extent=extent, origin="lower", aspect="auto", alpha=0.22)
    for label in np.unique(regions)[1:]:
        axes.contour(x, y, regions == label, [0.5], colors="0.35", linewidths=0.7)
    axes.plot(*grey.T, ".", color="0.45", ms=2, alpha=0.35, mew=0)
    axes.scatter(
        shown[:, 0],
        shown[:, 1],
        s=12,
        c=[class_colour(k) for k in labels],
        ec="0.15",
        lw=0.3,
        zorder=3,
    )
    axes.set(
        xlim=(left, right), ylim=(bottom, top), xlabel="Discriminant 1", ylabel="Discriminant 2"
    )
    if examples.shape[1] == 1:
        axes.set(ylabel="", yticks=[])
    add_key(axes, class_key(labels, model.class_names))
    return figure


def class_means(model: Model) -> Figure:
    names = model.class_names[:MAX_PANELS]
    figure, panels = stacked_panels(len(names), model.axis_unit, max(0.6, 2.7 / len(names)))
    for label, (axes, name) in enumerate(zip(panels, names, strict=True)):
        axes.plot(
            *gapped(model.axis[model.bands], model.class_spectra[label]),
            color=class_colour(label),
            lw=1,
        )
        name_panel(axes, name)
    figure.supylabel("Mean preprocessed intensity", fontsize=10)
    return figure


def discriminant_loadings(model: Model) -> Figure:
    loadings = model.discriminant.loadings[:MAX_PANELS]
    figure, panels = stacked_panels(len(loadings), model.axis_unit, max(0.9, 2.7 / len(loadings)))
    for number, (axes, loading) in enumerate(zip(panels, loadings, strict=True), 1):
        draw_loading(axes, model.axis[model.bands], loading, ("#0072B2", "#D55E00"))
        name_panel(axes, f"LD {number}")
    figure.supylabel("Discriminant loading", fontsize=10)
    return figure


def class_image(
    labels: NDArray[np.integer],
    class_names: Sequence[str],
    pixel_size_um: PixelSize = None,
    truth: NDArray[np.integer] | None = None,
    beneath: NDArray[np.uint8] | None = None,
) -> Figure:
    """Pixels that ``truth`` labels otherwise are black. ``beneath`` covers the same area."""
    figure, axes = map_figure(labels.shape, pixel_size_um)
    colours, key = colourise(labels), class_key(labels, class_names)
    opacity = np.where(labels == NO_DATA, np.uint8(0), np.uint8(255 * _OPACITY))
    if truth is not None:
        wrong = (truth >= 0) & (labels != truth) & (labels != NO_DATA)
        colours[wrong], opacity[wrong] = 0, 255
        key.append(("misclassified", "black"))
    if beneath is None:
        show_map(axes, colours, pixel_size_um)
    else:
        zoom = int(np.clip(1200 // max(labels.shape), 1, 16))
        size = (labels.shape[1] * zoom, labels.shape[0] * zoom)
        show_map(
            axes,
            np.array(Image.fromarray(beneath).convert("RGB").resize(size)),
            pixel_size_um,
            zoom,
        )
        show_map(axes, np.dstack([colours, opacity]), pixel_size_um)
    add_key(axes, key)
    return figure


def confusion(validation: "Validation") -> Figure:
    """The headline's counts, shaded by their share of the true class."""
    counts, names = validation.headline.confusion, [literal(n[:20]) for n in validation.class_names]
    side = min(2.6 + 0.42 * len(names), 14)
    figure = NotebookFigure(figsize=(side + 0.4, side), layout="constrained")
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, col in np.argwhere(counts):
        colour = "white" if shares[row, col] > 0.55 else "black"
        axes.text(
            col, row, f"{counts[row, col]:.0f}", ha="center", va="center", color=colour, size=9
        )
    axes.set_xticks(range(len(names) + 1), [*names, "unknown"], rotation=40, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=f"Found, with {validation.unit} held out", ylabel="True class")
    return figure


def _plane_labels(model: Model, places: Doubles) -> NDArray[np.int64]:
    scores, labels = model.example_scores, model.example_labels
    centres = np.array([scores[labels == label].mean(axis=0) for label in np.unique(labels)])
    places = places[:, : scores.shape[1]]
    distances = ((places[:, None] - centres[:, : places.shape[1]]) ** 2).sum(axis=2)
    points = centres[distances.argmin(axis=1)]
    points[:, : places.shape[1]] = places
    return model.discriminant.boundaries.vote(points)
