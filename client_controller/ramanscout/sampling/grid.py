"""The pixels that a sampler may measure, and patterns of points on them."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from ramanscout.errors import InputError

Pixel = tuple[int, int]
MAX_PIXELS = 4096 * 4096


@dataclass(frozen=True)
class Grid:
    shape: tuple[int, int]
    spacing: tuple[float, float]
    """The step between rows, and between columns."""
    mask: NDArray[np.bool_]

    @classmethod
    def checked(
        cls, shape: Sequence[int], spacing: Sequence[float] = (1, 1), mask: ArrayLike | None = None
    ) -> Self:
        try:
            rows, cols = map(operator.index, shape)
            down, across = map(float, spacing)
        except (TypeError, ValueError):
            raise InputError(
                f"shape must be two whole numbers and spacing two lengths, not {shape!r} and "
                f"{spacing!r}. Give them like shape=(128, 128), spacing=(1.0, 1.0)."
            ) from None
        if min(rows, cols) < 1 or rows * cols > MAX_PIXELS:
            raise InputError(
                f"A grid of {rows} x {cols} is out of range. Use from 1 to {MAX_PIXELS:,} pixels."
            )
        if not (0 < down < np.inf and 0 < across < np.inf):
            raise InputError(f"spacing is {spacing!r}. Give two positive lengths.")
        inside = np.ones((rows, cols)) if mask is None else on_grid(mask, (rows, cols), "mask")
        if not inside.any():
            raise InputError("The mask is empty. Mark the pixels to measure with True.")
        return cls((rows, cols), (down, across), np.ascontiguousarray(inside, bool))

    def index(self, pixel: Any) -> int:
        """The flat index of a (row, col) that came from outside."""
        rows, cols = self.shape
        try:
            row, col = map(operator.index, pixel)
        except (TypeError, ValueError):
            raise InputError(f"{pixel!r} is no pixel. Give whole numbers (row, col).") from None
        if not (0 <= row < rows and 0 <= col < cols):
            raise InputError(
                f"Pixel ({row}, {col}) is off the {rows} x {cols} grid. Count from 0 in (row, col)."
            )
        return row * cols + col

    def gaps(self, measured: NDArray[np.bool_]) -> NDArray[np.floating]:
        """Each pixel's distance to a measured one; 0 outside the mask."""
        if not measured.any():
            return self.mask * float(np.hypot(*np.multiply(self.shape, self.spacing)))
        return self.mask * ndimage.distance_transform_edt(~measured, self.spacing)

    def cover(self, diameter: float) -> NDArray[np.int64]:
        """Flat indices of points that no disc of this diameter, centred in the mask, avoids."""
        steps = [max(int(diameter / np.sqrt(2) / side), 1) for side in self.spacing]
        lines = [
            np.minimum(np.arange(0, side, step) + step // 2, side - 1)
            for side, step in zip(self.shape, steps, strict=True)
        ]
        chosen = np.zeros(self.shape, bool)
        chosen[np.ix_(*lines)] = True
        chosen &= self.mask
        # Where the mask cut the lattice, add a bare pixel of each cell until none is left.
        while len(bare := np.argwhere(2 * self.gaps(chosen) > diameter)):
            _, firsts = np.unique(bare // steps, axis=0, return_index=True)
            chosen[*bare[firsts].T] = True
        return np.flatnonzero(chosen)


def on_grid(image: ArrayLike, shape: tuple[int, int], name: str) -> NDArray[Any]:
    """Check that an image from outside is finite and of the grid's shape."""
    array = np.asarray(image)
    if array.shape != shape:
        raise InputError(
            f"The {name} has shape {array.shape} but the grid {shape}. Resample it to the grid."
        )
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError(f"The {name} holds values that are not finite numbers. Replace them.")
    return array


def lattice(shape: tuple[int, int], step: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """[n, 2] pixels of a square lattice to start from. Filling its holes gives finer lattices."""
    lines = []
    for side in shape:
        n = max(round(side / step), 1)
        lines.append(((np.arange(n) + rng.uniform(0.3, 0.7)) * side / n).astype(np.int64))
    return np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, 2)


def halton(shape: tuple[int, int], rng: np.random.Generator) -> Iterator[int]:
    """Flat indices along a randomly shifted Halton sequence, without end and with repeats."""
    shift, start, count = rng.random((2, 1)), 0, 256
    bases = np.array([[2], [3]]) if shape[0] >= shape[1] else np.array([[3], [2]])
    while True:
        digits, unit, scale = np.tile(np.arange(start, start + count), (2, 1)), shift, 1 / bases
        while digits.any():
            digits, digit = np.divmod(digits, bases)
            unit, scale = unit + digit * scale, scale / bases
        rows, cols = (unit % 1 * np.reshape(shape, (2, 1))).astype(np.int64)
        yield from (rows * shape[1] + cols).tolist()
        start, count = start + count, min(2 * count, 8192)
