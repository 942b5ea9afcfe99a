"""Samplers that reconstruct from nearest neighbours: a base, and those with a fixed order."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.sampling.audit import Belief
from ramanscout.sampling.grid import halton
from ramanscout.sampling.neighbours import Neighbours
from ramanscout.sampling.readings import Told
from ramanscout.sampling.sampler import Sampler, Task

_FAR = 25.0
"""Pixels from a measurement at which its label says little."""


class Interpolating(Sampler):
    """Takes each reading as final, and of shares only the largest."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._neighbours = Neighbours(task.grid, task.n_values, discrete=task.n_classes > 0)

    def _learn(self, index: int, told: Told) -> None:
        self._neighbours.set(index, told.label if self.n_classes else told.values)  # type: ignore[arg-type]

    def _belief(self) -> Belief:
        if not self.n_classes:
            raise InputError("Only a map of classes has an error to estimate. Give n_classes.")
        neighbours = self._neighbours
        neighbours.update()
        squared = (neighbours.keys[:, 0] >> 32).astype(np.int32).view(np.float32)
        far = 0.5 * np.fmin(squared / _FAR**2, 1)
        # A narrow majority is often wrong; a few distant dissenters rarely matter.
        doubt = np.maximum(4 * np.minimum(neighbours.spread[:, 0], 0.5) ** 3, far)
        doubt[self._measured | ~self._inside] = 0
        return Belief(neighbours.image[:, 0].astype(np.int16), doubt)

    def reconstruction(self, *, quick: bool = False) -> NDArray[Any]:
        """Labels, or continuous values: [rows, cols], with a last axis if there are several."""
        if self.n_classes:
            return super().reconstruction()
        self._neighbours.update()
        image = np.where(self._inside[:, None], self._neighbours.image, np.nan)
        return image.reshape(self.shape if image.shape[1] == 1 else (*self.shape, -1))


class _FixedOrder(Interpolating):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._allowed_changed()

    @abstractmethod
    def _order(self) -> Iterator[int]:
        """Flat indices that take in every allowed pixel."""

    def _allowed_changed(self) -> None:
        self._upcoming = self._order()

    def _pick(self) -> int:
        return next(index for index in self._upcoming if self._allowed[index])


class Raster(_FixedOrder):
    """Row by row."""

    def _order(self) -> Iterator[int]:
        return map(int, np.flatnonzero(self._allowed))


class Random(_FixedOrder):
    """Uniformly at random, so that every point can serve as an audit."""

    _picks_are_audits = True

    def _order(self) -> Iterator[int]:
        return map(int, self._rng.permutation(np.flatnonzero(self._allowed)))


class Halton(_FixedOrder):
    """Evenly, along a low-discrepancy sequence."""

    def _order(self) -> Iterator[int]:
        sequence = islice(halton(self.shape, self._rng), 2 * len(self._allowed))
        return chain(sequence, map(int, self._rng.permutation(np.flatnonzero(self._allowed))))
