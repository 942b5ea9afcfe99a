"""Particles: connected patches of one class. Those that touch count as one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy import ndimage

from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.report.canvas import PixelSize, add_key, new_figure
from ramanscout.report.style import class_colour

_BACKGROUND_SHARE = 0.2


@dataclass(frozen=True)
class Particles:
    """One entry for each particle. Lengths are in the unit of the pixel size, else pixels."""

    labels: NDArray[np.int64]
    areas: NDArray[np.float64]
    centres: NDArray[np.float64]
    """[n, 2] x and y from the map's top left corner."""
    cut_off: NDArray[np.bool_]
    """At the edge of the map or of its mask, so that its size is only a lower bound."""
    n_measured: NDArray[np.int64]
    background: int | None
    """The class in which the others lie, which is not counted."""

    @property
    def diameters(self) -> NDArray[np.float64]:
        """Of circles of the same area."""
        return 2 * np.sqrt(self.areas / np.pi)


def find_particles(
    labels: NDArray[np.integer], pixel_size_um: PixelSize, measured: NDArray[np.bool_] | None = None
) -> Particles:
    patches, classes = _patches(labels)
    flat, n = patches.ravel(), len(classes) + 1

    def total(weights: NDArray | None) -> NDArray:
        return np.bincount(flat, None if weights is None else weights.ravel(), n)[1:]

    sizes, (down, across) = total(None), pixel_size_um or (1.0, 1.0)
    rows, cols = np.indices(labels.shape) + 0.5
    centres = np.column_stack([total(cols) * across, total(rows) * down]) / sizes[:, None]
    background = _background(patches, classes, sizes)
    kept = classes != background
    return Particles(
        classes[kept],
        (sizes * down * across)[kept],
        centres[kept],
        (total(_rim(labels)) > 0)[kept],
        total(measured).astype(np.int64)[kept],
        background,
    )


def _patches(labels: NDArray[np.integer]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """An image of patch numbers from 1, and each patch's class. Corners do not join."""
    patches = np.zeros(labels.shape, np.int32)
    classes: list[int] = []
    for label in np.unique(labels[labels != NO_DATA]).tolist():
        found, n_found = ndimage.label(labels == label)
        patches += np.where(found, found + len(classes), 0)
        classes += [label] * n_found
    return patches, np.array(classes, np.int64)


def _rim(labels: NDArray[np.integer]) -> NDArray[np.bool_]:
    """A lone unusable pixel within a particle hides little, so it makes no edge."""
    if min(labels.shape) == 1:
        return np.isin(np.arange(labels.size), [0, labels.size - 1]).reshape(labels.shape)
    return ~ndimage.binary_erosion(ndimage.binary_fill_holes(labels != NO_DATA))


def _background(
    patches: NDArray[np.int32], classes: NDArray[np.int64], sizes: NDArray
) -> int | None:
    """The class of a large patch that spans the map both ways."""
    if not len(sizes) or sizes.max() < _BACKGROUND_SHARE * sizes.sum():
        return None
    largest = int(sizes.argmax())
    spans = (np.ptp(np.nonzero(part), axis=1) for part in (patches == largest + 1, patches > 0))
    spanning = (next(spans) >= 0.95 * next(spans)).all()
    return int(classes[largest]) if spanning and classes[largest] != UNKNOWN else None


def size_histogram(particles: Particles, class_names: Sequence[str], unit: str) -> Figure:
    """Diameters of the particles that lie wholly in view."""
    figure, axes = new_figure(8.4, 2.5)
    whole = ~particles.cut_off
    present = np.unique(particles.labels[whole]).tolist()
    groups = [particles.diameters[whole & (particles.labels == label)] for label in present]
    edges = MaxNLocator(24 if len(present) < 4 else 12).tick_values(
        0, particles.diameters[whole].max()
    )
    colours = [class_colour(label) for label in present]
    axes.hist(groups, list(edges), color=colours, edgecolor="0.3", linewidth=0.4, rwidth=0.85)
    axes.set(xlabel=f"Equivalent diameter ({unit})", ylabel="Particles", xlim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    add_key(axes, zip([[*class_names, "unknown"][k] for k in present], colours, strict=True))
    return figure
