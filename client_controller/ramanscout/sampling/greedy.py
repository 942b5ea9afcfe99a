"""Samplers that score every pixel from its neighbours, and measure the best."""

from abc import abstractmethod
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.sampling.grid import lattice
from ramanscout.sampling.interpolating import Interpolating
from ramanscout.sampling.neighbours import flat_index
from ramanscout.sampling.readings import Told
from ramanscout.sampling.sampler import Task

_START_STEP = 10
"""One pixel in a hundred."""


class Greedy(Interpolating):
    """Starts from an even lattice. An outstanding ask counts at its predicted value."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        start = lattice(self.shape, min(_START_STEP, self.n_pixels**0.5 / 3), self._rng)
        self._start = self._rng.permutation(start @ (self.shape[1], 1)).tolist()
        self._scores = np.zeros(len(self._open), np.float32)
        self._tree = np.full(2 << (len(self._open) - 1).bit_length(), -np.inf, np.float32)
        """A tournament: node i holds the larger of 2i and 2i + 1, and the leaves are pixels."""
        self._assumed: set[int] = set()
        self._allowed_changed()

    @abstractmethod
    def _rescore(self) -> None:
        """Bring ``_scores`` up to date, listing in ``changed`` each pixel that this touches."""

    def _learn(self, index: int, told: Told) -> None:
        self._assumed.discard(index)
        super()._learn(index, told)

    def _allowed_changed(self) -> None:
        leaves = len(self._tree) // 2
        self._tree[leaves : leaves + len(self._open)] = np.where(
            self._allowed, self._scores, -np.inf
        )
        while leaves := leaves // 2:
            self._tree[leaves : 2 * leaves] = (
                self._tree[2 * leaves : 4 * leaves].reshape(-1, 2).max(1)
            )

    def _pick(self) -> int:
        while self._start:
            if self._allowed[index := self._start.pop()]:
                return index
        neighbours = self._neighbours
        if len(self._pending) > len(self._assumed):
            neighbours.update()
            for index in islice(reversed(self._pending), len(self._pending) - len(self._assumed)):
                self._assumed.add(index)
                neighbours.set(index, neighbours.image[index])
        neighbours.update()
        self._rescore()
        return _best(self._tree, self._scores, self._allowed, neighbours.changed, neighbours.listed)

    def skip(self, pixel: tuple[int, int]) -> None:
        super().skip(pixel)
        self._assumed.discard(self._grid.index(pixel))


@kernel(inline="always")
def _play(tree: NDArray[np.float32], index: int, score: float) -> None:
    node = len(tree) // 2 + index
    while tree[flat_index(node)] != score:
        tree[flat_index(node)] = score
        if node == 1:
            break
        score = max(score, tree[flat_index(node ^ 1)])
        node >>= 1


@kernel()
def _best(
    tree: NDArray[np.float32],
    scores: NDArray[np.float32],
    allowed: NDArray[np.bool_],
    changed: NDArray[np.int32],
    listed: NDArray[np.uint8],
) -> int:
    """Enter the changed scores and empty their list; return the best allowed pixel."""
    for index in changed[1 : changed[0] + 1]:
        listed[index] = 0
        _play(tree, index, scores[index] if allowed[index] else -np.inf)
    changed[0] = 0
    leaves = len(tree) // 2
    while tree[1] > -np.inf:
        node = 1
        while node < leaves:
            node = 2 * node + (tree[2 * node + 1] > tree[2 * node])
        if allowed[node - leaves]:
            return node - leaves
        _play(tree, node - leaves, -np.inf)
    return int(np.argmax(allowed))  # values so large that every score overflowed
