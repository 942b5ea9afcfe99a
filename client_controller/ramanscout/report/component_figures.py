"""Figures of a map's principal components."""

from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from ramanscout.formats.grids import to_image
from ramanscout.mapping.explore import Exploration
from ramanscout.report.canvas import AXIS_LABELS, NotebookFigure, add_key, map_figure, show_map
from ramanscout.report.score_images import pc_colours, quartile_overlay
from ramanscout.report.spectral_panels import draw_loading
from ramanscout.report.style import class_colour
from ramanscout.spectra.cosmic_rays import spread_rows
from ramanscout.spectra.dataset import Spectra

N_OVERLAID, MAX_ROWS = 5, 12


def pc_images(exploration: Exploration, data: Spectra) -> Figure:
    """For each component its score image, where there is a grid, and its loading to match."""
    count, has_grid = min(len(exploration.loadings), MAX_ROWS), data.shape is not None
    figure = NotebookFigure(figsize=(8.4, 1.5 * count + 0.5), layout="constrained")
    ratios = [1, 2.6] if has_grid else [1]
    panels = figure.subplots(count, len(ratios), squeeze=False, sharex="col", width_ratios=ratios)
    for pc, row in enumerate(panels):
        if has_grid:
            scores = to_image(data, exploration.scores[:, pc], np.nan)
            show_map(row[0], quartile_overlay(scores, pc), data.pixel_size_um)
            row[0].label_outer()
        draw_loading(row[-1], exploration.axis, exploration.loadings[pc], pc_colours(pc))
        row[-1].set(ylabel=_title(exploration, pc), yticks=[])
        row[-1].spines[["top", "right"]].set_visible(False)
    panels[-1, -1].set_xlabel(AXIS_LABELS[exploration.axis_unit])
    return figure


def pc_overlay(exploration: Exploration, data: Spectra) -> Figure:
    """The first five score images on top of one another, with PC 1 uppermost."""
    components = range(min(len(exploration.loadings), N_OVERLAID))
    images = [to_image(data, exploration.scores[:, pc], np.nan) for pc in components]
    figure, axes = map_figure(images[0].shape, data.pixel_size_um)
    for pc in reversed(components):
        show_map(axes, quartile_overlay(images[pc], pc), data.pixel_size_um)
    ends = [(pc, end) for pc in components for end in (0, 1)]
    add_key(
        axes, [(f"PC {pc + 1} {('low', 'high')[end]}", pc_colours(pc)[end]) for pc, end in ends]
    )
    return figure


def score_scatter(exploration: Exploration, labels: np.ndarray | None = None) -> Figure:
    """The first three components against one another, coloured by ``labels`` if given."""
    rows = spread_rows(len(exploration.scores), 5000)
    pairs = list(combinations(range(min(len(exploration.loadings), 3)), 2)) or [(0, 0)]
    figure = NotebookFigure(figsize=(2.8 * len(pairs), 2.8), layout="constrained")
    given = np.full(len(rows), -1) if labels is None else labels[rows]
    colours = [class_colour(label) if label >= 0 else "0.35" for label in given]
    for axes, (x, y) in zip(figure.subplots(1, len(pairs), squeeze=False)[0], pairs, strict=True):
        axes.scatter(*exploration.scores[rows][:, [x, y]].T, s=5, c=colours, alpha=0.6, lw=0)
        axes.set(
            xlabel=_title(exploration, x), ylabel=_title(exploration, y), xticks=[0], yticks=[0]
        )
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _title(exploration: Exploration, pc: int) -> str:
    return f"PC {pc + 1} ({exploration.explained[pc]:.1%})"
