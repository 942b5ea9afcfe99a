"""Place spectra on a grid. Columns follow rising stage x, and rows rising stage y."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ramanscout.errors import InputError
from ramanscout.formats.limits import MAX_PIXELS, check_limit
from ramanscout.spectra.dataset import Spectra

_JITTER = 0.2
"""How far, in steps, a stage may report itself from its grid line."""
_LEAST_FILL = 0.25
"""Fewer points than this share of a grid are scattered points that happen to fit one."""


def raster_pixels(shape: tuple[int, int]) -> NDArray[np.int64]:
    """[rows * cols, 2] for spectra stored row by row."""
    check_limit(shape[0] * shape[1], MAX_PIXELS, "pixels")
    return np.indices(shape, dtype=np.int64).reshape(2, -1).T


def to_image(data: Spectra, values: NDArray[Any], fill: float) -> NDArray[Any]:
    """Put [n_spectra, ...] on the grid. Of repeated pixels the last counts; gaps get ``fill``."""
    if data.shape is None or data.pixels is None:
        raise InputError(f"{data.source or 'The data'} has no grid, so no image. Give a map.")
    image = np.full((*data.shape, *values.shape[1:]), fill, np.result_type(values, fill))
    image[data.pixels[:, 0], data.pixels[:, 1]] = values
    return image


def is_raster(data: Spectra) -> bool:
    """Whether every pixel has one spectrum, row by row."""
    if data.shape is None or data.pixels is None or len(data) != data.shape[0] * data.shape[1]:
        return False
    return np.array_equal(data.pixels, raster_pixels(data.shape))


def on_pixels(data: Spectra, pixels: NDArray[np.integer]) -> Spectra:
    """Give spectra the smallest grid that holds their stated pixels."""
    rows, cols = (int(last) + 1 for last in pixels.max(axis=0))
    check_limit(rows * cols, MAX_PIXELS, "pixels")
    return replace(data, shape=(rows, cols), pixels=pixels.astype(np.int64))


def grid_by_position(data: Spectra) -> Spectra:
    """Add the grid that the stage positions lie on, if there is one.

    Storage order is never trusted, so maps stored by column, serpentine scans and
    interrupted maps need no cases of their own. Irregular positions get no grid.
    """
    xy = None if data.positions_um is None else data.positions_um[:, :2]
    if xy is None or len(xy) < 2 or not np.isfinite(xy).all():
        return data
    across, down = _lattice(xy[:, 0]), _lattice(xy[:, 1])
    if across and down:
        pixels = np.column_stack([down[0], across[0]])
        rows, cols = (int(last) + 1 for last in pixels.max(axis=0))
        distinct = len(np.unique(pixels[:, 0] * cols + pixels[:, 1])) == len(xy)
        slanted = len(xy) == rows == cols and len(np.unique(down[0])) == len(np.unique(across[0]))
        if distinct and not slanted and len(xy) >= _LEAST_FILL * rows * cols:
            size = (down[1] or across[1], across[1] or down[1])
            return replace(data, shape=(rows, cols), pixels=pixels, pixel_size_um=size)
    return _along_line(data, xy)


def overview_on_grid(data: Spectra, zoom: int = 1) -> NDArray[np.uint8] | None:
    """The white-light image cut, turned and scaled to cover the map's pixels exactly.

    It has ``zoom`` pixels to each of the map's, and is white where the camera did not look.
    None if the file does not say where the image lies.
    """
    overview, xy = data.overview, data.positions_um
    if not overview or not overview.extent_um or not data.shape or xy is None:
        return None
    assert data.pixels is not None
    design = np.column_stack([data.pixels[:, ::-1] + 0.5, np.ones(len(data))])
    to_stage = np.linalg.lstsq(design, xy[:, :2])[0].T
    for flat in np.flatnonzero(np.ptp(design[:, :2], axis=0) == 0):
        # A single line says nothing of the other direction: take it as square to the line.
        centre = to_stage[:, 2] + to_stage[:, flat] * design[0, flat]
        to_stage[:, flat] = to_stage[::-1, 1 - flat] * ((-1, 1) if flat else (1, -1))
        to_stage[:, 2] = centre - to_stage[:, flat] * design[0, flat]
    left, right, top, bottom = overview.extent_um
    image = Image.fromarray(overview.image)
    to_stage[:, 2] -= (left, top)
    to_stage[:, :2] /= zoom
    to_image = to_stage * [[image.width / (right - left)], [image.height / (bottom - top)]]
    size = (data.shape[1] * zoom, data.shape[0] * zoom)
    return warp(image, size, to_image)


def warp(
    image: Image.Image, size: tuple[int, int], affine: NDArray[Any], smooth: bool = True
) -> NDArray[np.uint8]:
    """``affine`` [2, 3] takes x, y in the result to x, y in ``image``."""
    resampling = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
    method, terms = Image.Transform.AFFINE, affine.ravel().tolist()
    return np.array(image.transform(size, method, terms, resampling, fillcolor="white"))


def _along_line(data: Spectra, xy: NDArray[np.float64]) -> Spectra:
    """Even steps along a line in any direction make a 1 x N grid."""
    step = float(np.hypot(*(xy[-1] - xy[0]))) / (len(xy) - 1)
    if not step or np.abs(xy - np.linspace(xy[0], xy[-1], len(xy))).max() > _JITTER * step:
        return data
    shape = (1, len(xy))
    return replace(data, shape=shape, pixels=raster_pixels(shape), pixel_size_um=(step, step))


def _lattice(values: NDArray[np.float64]) -> tuple[NDArray[np.int64], float] | None:
    """Each value's index among evenly spaced lines, and their step (0 for one line)."""
    ordered = np.unique(values)
    gaps = np.diff(ordered)
    if not len(gaps):
        return np.zeros(len(values), np.int64), 0.0
    # The step is the usual gap, or, where jitter makes most gaps tiny, the usual large one.
    for least_gap in (gaps.max() / 3, np.median(gaps) / 2):
        line = np.r_[0, np.cumsum(gaps > least_gap)]
        centres = np.bincount(line, ordered) / np.bincount(line)
        between = np.diff(centres)
        n_steps = np.rint(between / np.quantile(between, 0.25, method="lower")).sum()
        step = float((centres[-1] - centres[0]) / n_steps)
        exact = (values - centres[0]) / step
        if n_steps < MAX_PIXELS and np.abs(exact - np.rint(exact)).max() <= _JITTER:
            return np.rint(exact).astype(np.int64), step
    return None
