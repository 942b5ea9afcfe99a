"""A set of spectra with their axis and places."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

AxisUnit = Literal["cm-1", "nm", "pixel"]


class Block(Protocol):
    """Spectra as rows, in memory or still on disk. An ndarray is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Any, /) -> NDArray[Any]:
        """Return the rows of a slice, or of an integer array in any order."""
        ...


@dataclass(frozen=True)
class Overview:
    """A white-light or stained image, and where it lies."""

    image: NDArray[np.uint8]
    """[height, width] or [height, width, 3]."""
    extent_um: tuple[float, float, float, float] | None = None
    """Stage coordinates of its left, right, top and bottom edges."""


@dataclass(eq=False)
class Spectra:
    """Spectra as measured, in acquisition order.

    Large files stay on disk: ``block[rows]`` and ``chunks()`` read only what they return,
    while ``intensity`` loads everything.
    """

    block: Block
    axis: NDArray[np.float64]
    axis_unit: AxisUnit = "cm-1"
    shape: tuple[int, int] | None = None
    """Rows and columns of the grid. Not every pixel need have a spectrum."""
    pixels: NDArray[np.int64] | None = None
    """[n_spectra, 2] row and column."""
    positions_um: NDArray[np.float64] | None = None
    """[n_spectra, 2 or 3] stage x, y and perhaps z."""
    pixel_size_um: tuple[float, float] | None = None
    """Step between rows, and between columns."""
    exposure_s: float | NDArray[np.float64] | None = None
    """One value for all spectra, or one each."""
    laser_nm: float | None = None
    saturation: float | None = None
    """Counts at which the detector clips, where the file says."""
    labels: NDArray[np.int64] | None = None
    """[n_spectra] index into ``class_names``; -1 where there is none."""
    class_names: tuple[str, ...] = ()
    groups: NDArray[np.int64] | None = None
    """[n_spectra] patient, batch or other unit that validation holds out whole."""
    overview: Overview | None = None
    source: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.block.shape[0]

    def __repr__(self) -> str:
        bands = f"{len(self.axis)} bands from {self.axis[0]:.6g} to {self.axis[-1]:.6g}"
        grid = ", grid {} x {}".format(*self.shape) if self.shape else ""
        return f"Spectra({len(self)} spectra, {bands} {self.axis_unit}{grid})"

    @cached_property
    def intensity(self) -> NDArray[Any]:
        """[n_spectra, n_bands]."""
        return self.block[:]

    def chunks(self, size: int | None = None) -> Iterator[tuple[slice, NDArray[Any]]]:
        """Yield consecutive rows and their spectra: ``size`` of them, or a few megabytes."""
        size = size or max(2_000_000 // len(self.axis), 1)
        for start in range(0, len(self), size):
            rows = slice(start, min(start + size, len(self)))
            yield rows, self.block[rows]
