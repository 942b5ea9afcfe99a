"""Reconstruction from each pixel's ten nearest measurements, kept exact point by point.

Each pixel holds its neighbours as sorted keys: the squared distance's float32 bits above the
neighbour's flat index, so that one integer comparison ranks them and breaks ties the same way
in any order of arrival. Blocks of pixels know their farthest neighbour, so a new point visits
only the blocks that it can change.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.sampling.grid import Grid

N_NEIGHBOURS = 10
NOBODY = np.iinfo(np.int64).max
_BLOCK = 8
"""Pixels along a block, and blocks along a district."""


@kernel(inline="always")
def squared_distance(key: int) -> np.float32:
    return np.int32(key >> 32).view(np.float32)


@kernel(inline="always")
def flat_index(key: Any) -> Any:
    """Unsigned, which spares numba the test for a negative index."""
    return np.uint32(key)


@kernel(inline="always")
def distortion(image: NDArray[np.float32], i: int, j: int, discrete: bool) -> float:
    """Whether two pixels have different labels, or the distance between their values."""
    if discrete:
        return 1.0 if image[i, 0] != image[j, 0] else 0.0
    total = 0.0
    for channel in range(image.shape[1]):
        total += (image[i, channel] - image[j, channel]) ** 2
    return np.sqrt(total)


class Neighbours:
    """The weighted mode of labels, or the weighted mean of values, over the nearest points."""

    def __init__(self, grid: Grid, n_values: int, discrete: bool) -> None:
        rows, cols = grid.shape
        size = rows * cols
        self.discrete = discrete
        self.stretch = np.square(np.divide(grid.spacing, np.sqrt(np.prod(grid.spacing))))
        """Squared length of a step down and a step across, for pixels of unit area."""
        self.keys = np.full((size, N_NEIGHBOURS), NOBODY)
        self.image = np.zeros((size, n_values), np.float32)
        """Measured values where there are any, else the reconstruction."""
        self.spread = np.zeros((size, 2), np.float32)
        """The neighbours' weighted mean distortion from the pixel, and their RMS distortion."""
        self.known = np.zeros(size, bool)
        self._farthest = np.full(grid.shape, np.inf, np.float32)
        blocks = np.full([-(-side // _BLOCK) for side in grid.shape], np.inf, np.float32)
        districts = np.full([-(-side // _BLOCK) for side in blocks.shape], np.inf, np.float32)
        self._bounds = (self._farthest, blocks, districts)
        self.changed = np.zeros(size + 1, np.int32)
        """The count, then the flat indices, of pixels whose neighbours have changed."""
        self.listed = np.zeros(size, np.uint8)
        """1 for pixels in ``changed``; 2 until they are reconstructed; 3 if their value moved."""
        self._waiting: list[int] = []

    def set(self, index: int, value: float | NDArray[np.float32]) -> None:
        """Add a measurement, or replace one. The work is left to ``update``."""
        self.image[index] = value
        self._waiting.append(index)

    def update(self) -> None:
        if not self._waiting:
            return
        points = np.array(self._waiting, np.int64)
        self._waiting.clear()
        _update(
            points,
            self.keys,
            self.image,
            self.spread,
            self.known,
            self.changed,
            self.listed,
            self.stretch,
            self.discrete,
            *self._bounds,
        )


@kernel(inline="always")
def enlist(changed: NDArray[np.int32], listed: NDArray[np.uint8], index: int, state: int) -> None:
    if not listed[index]:
        changed[0] += 1
        changed[changed[0]] = index
    listed[index] = max(listed[index], state)


@kernel(inline="always")
def _gap(place: int, cell: int, side: int) -> int:
    """Steps from a place to the nearest pixel of a cell, along one axis."""
    return max(cell * side - place, place - (cell + 1) * side + 1, 0)


@kernel(error_model="numpy")
def _update(
    points: NDArray[np.int64],
    keys: NDArray[np.int64],
    image: NDArray[np.float32],
    spread: NDArray[np.float32],
    known: NDArray[np.bool_],
    changed: NDArray[np.int32],
    listed: NDArray[np.uint8],
    stretch: NDArray[np.float64],
    discrete: bool,
    farthest: NDArray[np.float32],
    blocks: NDArray[np.float32],
    districts: NDArray[np.float32],
) -> None:
    near = np.inf
    if len(points) > 1:
        # In raster order every point would displace a neighbour of all pixels below it.
        points = np.unique(points)
        points = points[np.argsort(points * 2654435761 % 2**32)]
        # Many points first go to the blocks near them, so that most far blocks then refuse them.
        near = 2.0 * len(known) / len(points)
    for ring in ((-1.0, near), (near, np.inf)):
        if ring[0] == np.inf:
            break
        for point in points:
            _add(point, ring, keys, known, changed, listed, stretch, farthest, blocks, districts)
    for point in points:
        known[point] = True
        spread[point, 0] = spread[point, 1] = 0
    if discrete:
        _vote(keys, image, spread, known, changed, listed)
    else:
        _average(keys, image, spread, known, changed, listed)


# It allocates nothing, and counting references to its arrays would take a third of its time.
@kernel(error_model="numpy", _nrt=False)
def _add(
    point: int,
    ring: tuple[float, float],
    keys: NDArray[np.int64],
    known: NDArray[np.bool_],
    changed: NDArray[np.int32],
    listed: NDArray[np.uint8],
    stretch: NDArray[np.float64],
    farthest: NDArray[np.float32],
    blocks: NDArray[np.float32],
    districts: NDArray[np.float32],
) -> None:
    """Offer a point to the blocks whose squared distance from it lies within ``ring``."""
    rows, cols = farthest.shape
    row, col = divmod(point, cols)
    down, across = stretch[0], stretch[1]
    is_new = not known[point]
    farthest[row, col] = -1
    enlist(changed, listed, point, 3)
    for i in range(districts.shape[0]):
        for j in range(districts.shape[1]):
            gap = down * _gap(row, i, _BLOCK**2) ** 2 + across * _gap(col, j, _BLOCK**2) ** 2
            if gap > ring[1] or np.float32(gap) > districts[i, j]:
                continue
            districts[i, j] = -1
            for a in range(i * _BLOCK, min((i + 1) * _BLOCK, blocks.shape[0])):
                fall = down * _gap(row, a, _BLOCK) ** 2
                for b in range(j * _BLOCK, min((j + 1) * _BLOCK, blocks.shape[1])):
                    gap = fall + across * _gap(col, b, _BLOCK) ** 2
                    if ring[0] < gap <= ring[1] and np.float32(gap) <= blocks[a, b]:
                        bound = np.float32(-1)
                        for r in range(a * _BLOCK, min((a + 1) * _BLOCK, rows)):
                            rise = down * (r - row) ** 2
                            for c in range(b * _BLOCK, min((b + 1) * _BLOCK, cols)):
                                index = flat_index(r * cols + c)
                                squared = np.float32(rise + across * (c - col) ** 2)
                                if squared <= farthest[np.uint32(r), np.uint32(c)]:
                                    enlist(changed, listed, index, 2)
                                    if is_new:
                                        farthest[np.uint32(r), np.uint32(c)] = _insert(
                                            keys, index, squared, point
                                        )
                                bound = max(bound, farthest[np.uint32(r), np.uint32(c)])
                        blocks[a, b] = bound
                    districts[i, j] = max(districts[i, j], blocks[a, b])


@kernel(inline="always")
def _insert(keys: NDArray[np.int64], index: int, squared: np.float32, point: int) -> np.float32:
    """Put a point among a pixel's neighbours; return the squared distance of the farthest."""
    key = np.int64(np.float32(squared).view(np.int32)) << 32 | point
    before = np.int64(0)
    for rank in range(N_NEIGHBOURS):
        held = keys[index, rank]
        keys[index, rank], before = min(held, max(before, key)), held
    last = keys[index, N_NEIGHBOURS - 1]
    return np.float32(np.inf) if last == NOBODY else squared_distance(last)


@kernel(error_model="numpy")
def _vote(
    keys: NDArray[np.int64],
    image: NDArray[np.float32],
    spread: NDArray[np.float32],
    known: NDArray[np.bool_],
    changed: NDArray[np.int32],
    listed: NDArray[np.uint8],
) -> None:
    """Give each listed pixel its neighbours' weighted mode, the lowest label in a tie."""
    weights, labels = np.empty(N_NEIGHBOURS, np.float32), np.empty(N_NEIGHBOURS, np.float32)
    for place in range(1, changed[0] + 1):
        index = np.uint32(changed[place])
        if listed[index] < 2 or known[index]:
            continue
        n, total, best, most, n_agreeing = 0, 0.0, np.float32(0), 0.0, 0
        for k in range(N_NEIGHBOURS):
            key = keys[index, k]
            if key == NOBODY:
                break
            weight, label = np.float32(1) / squared_distance(key), image[flat_index(key), 0]
            weights[k], labels[k], best = weight, label, best if k else label
            total += float(weight)
            most += float(weight) * (label == best)
            n_agreeing += label == best
            n += 1
        # Mostly the nearest point's label has a majority, and no other need be counted.
        for candidate in range(1, n):
            if 2 * most > total:
                break
            label, votes, count = labels[candidate], 0.0, 0
            if label == best:
                continue
            for k in range(n):
                votes += weights[k] * np.float32(labels[k] == label)
                count += labels[k] == label
            if votes > most or (votes == most and label < best):
                best, most, n_agreeing = label, votes, count
        spread[index, 0], spread[index, 1] = 1 - most / total, np.sqrt(1 - n_agreeing / n)
        if image[index, 0] != best:
            image[index, 0], listed[index] = best, 3


@kernel(error_model="numpy")
def _average(
    keys: NDArray[np.int64],
    image: NDArray[np.float32],
    spread: NDArray[np.float32],
    known: NDArray[np.bool_],
    changed: NDArray[np.int32],
    listed: NDArray[np.uint8],
) -> None:
    """Give each listed pixel its neighbours' weighted mean."""
    weights = np.empty(N_NEIGHBOURS)
    for index in changed[1 : changed[0] + 1]:
        if listed[index] < 2 or known[index]:
            continue
        n, total = 0, 0.0
        while n < N_NEIGHBOURS and keys[index, n] != NOBODY:
            weights[n] = 1.0 / squared_distance(keys[index, n])
            total += weights[n]
            n += 1
        for channel in range(image.shape[1]):
            value = 0.0
            for k in range(n):
                value += weights[k] * image[flat_index(keys[index, k]), channel]
            image[index, channel] = value / total
        mean = square = 0.0
        for k in range(n):
            apart = distortion(image, flat_index(keys[index, k]), index, False)
            mean += weights[k] * apart
            square += apart**2
        spread[index, 0], spread[index, 1], listed[index] = mean / total, np.sqrt(square / n), 3
