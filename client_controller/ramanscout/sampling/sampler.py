"""Ask and tell: the bookkeeping and the stopping that all samplers share."""

import operator
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import Any, ClassVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.errors import InputError
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.sampling.audit import Auditor, Belief, Draw, ErrorEstimate
from ramanscout.sampling.fractions import area_fractions
from ramanscout.sampling.grid import Grid, Pixel, on_grid
from ramanscout.sampling.readings import Told, class_reading, continuous_reading


@dataclass(frozen=True)
class Task:
    """What is to be sampled, and how well. ``make_sampler`` explains and checks the fields."""

    grid: Grid
    n_classes: int
    """0 where the values are continuous."""
    n_values: int = 1
    target_error: float | None = None
    seed: int | None = 0
    guide: NDArray[Any] | None = None
    stop_rule: str = "audit"
    min_particle: float | None = None
    model: Any = None
    revisit: bool = True


class Sampler(ABC):
    """Chooses pixels to measure, and reconstructs the map from what it is told."""

    _picks_are_audits: ClassVar[bool] = False

    def __init__(self, task: Task) -> None:
        self._task, self._grid = task, task.grid
        self._rng = np.random.default_rng(task.seed)
        self.shape, self.n_classes = task.grid.shape, task.n_classes
        self._inside = task.grid.mask.ravel()
        self.n_pixels = int(self._inside.sum())
        self.n_measured = 0
        """Distinct pixels told so far."""
        self._measured = np.zeros(self._inside.shape, bool)
        self._open = self._inside.copy()
        """Neither asked for, told nor skipped."""
        self._allowed = self._open.copy()
        """Open, and inside the region being refined, if there is one."""
        self._n_open = self._n_allowed = self.n_pixels
        self._pending: dict[int, Draw | None] = {}
        self._cover: deque[int] = deque()
        if task.min_particle is not None:
            self._cover.extend(self._rng.permutation(task.grid.cover(task.min_particle)).tolist())
        self._uncovered = set(self._cover)
        self._expected = (-1, 0.0, 0.0)
        """Pixels measured when the error was last summed; that error; its measured part."""
        self._auditor = None
        if task.target_error is not None and task.stop_rule == "audit":
            self._auditor = Auditor(
                task.target_error, self.n_pixels, self._rng, every_point=self._picks_are_audits
            )

    @abstractmethod
    def _pick(self) -> int:
        """The flat index of an allowed pixel, or of one that is worth measuring again."""

    @abstractmethod
    def _learn(self, index: int, told: Told) -> None: ...

    @abstractmethod
    def _belief(self) -> Belief:
        """The best map from all that was told. Asking for it must not change later picks."""

    def _recent_belief(self) -> Belief:
        """A map that is cheap to get, and may lag by a few points."""
        return self._belief()

    def _can_audit(self) -> bool:
        return self.n_measured >= max(10, self.n_pixels // 200)

    def _wrong(self, draw: Draw, told: Told) -> float:
        return float(told.label != draw.predicted)

    def _allowed_changed(self) -> None:  # noqa: B027 - only samplers that rank pixels need it
        """The region being refined has changed."""

    def _stop_rule_met(self) -> bool:
        return self._auditor is not None and self._auditor.certified

    @overload
    def ask(self) -> Pixel: ...
    @overload
    def ask(self, n: int) -> list[Pixel]: ...
    def ask(self, n: int | None = None) -> Pixel | list[Pixel]:
        """The next (row, col) to measure, or a list of up to ``n``. Asks may be outstanding."""
        if n is not None:
            if not isinstance(n, int | np.integer) or n < 0:
                raise InputError(f"Cannot ask for {n!r} pixels. Give a whole number from 0 up.")
            return [self.ask() for _ in range(min(operator.index(n), self._n_open))]
        if not self._n_open:
            raise InputError("Every pixel has been asked for. Check `exhausted` before asking.")
        if not self._n_allowed:
            self.refine(None)
        index, draw = self._choose()
        self._close(index)
        self._pending[index] = draw
        return divmod(index, self.shape[1])

    def _choose(self) -> tuple[int, Draw | None]:
        if self._n_allowed < self._n_open:
            return self._pick(), None
        while self._cover:
            if self._open[index := self._cover.popleft()]:
                return index, None
        if (auditor := self._auditor) is not None:
            if auditor.due_for_review(self.n_measured) and self._can_audit():
                auditor.review(self._recent_belief(), self._open, self.n_measured)
            if auditor.wants_next():
                return auditor.draw()
            index = self._pick()
            return index, auditor.watch(index)
        return self._pick(), None

    def tell(self, pixel: Pixel, value: int | ArrayLike, noise: float | None = None) -> None:
        """Give a pixel's class index (-1: unknown), each class's share, or continuous values.

        ``noise`` is the standard deviation of each share, or the probability that a class index
        is wrong. Bad input raises ``InputError`` and changes nothing.
        """
        index = self._grid.index(pixel)
        if self.n_classes:
            told = class_reading(value, noise, self.n_classes)
        else:
            told = continuous_reading(value, self._task.n_values)
        draw = self._settle(index)
        if draw is not None and self._auditor is not None:
            self._auditor.score(draw, self._wrong(draw, told))
        if self._inside[index] and not self._measured[index]:
            self.n_measured += 1
        self._measured[index] = True
        self._learn(index, told)

    def skip(self, pixel: Pixel) -> None:
        """Give up on a pixel that yields no reading. It is inferred from its neighbours."""
        self._settle(self._grid.index(pixel))

    def _settle(self, index: int) -> Draw | None:
        self._close(index)
        self._uncovered.discard(index)
        return self._pending.pop(index, None)

    def _close(self, index: int) -> None:
        if self._open[index]:
            self._n_open -= 1
            self._n_allowed -= bool(self._allowed[index])
            self._open[index] = self._allowed[index] = False
            if self._auditor is not None:
                self._auditor.close(index)

    def refine(self, region: ArrayLike | None) -> None:
        """Ask only inside ``region`` until it is full, or with None go back to the whole map."""
        self._allowed[:] = self._open
        if region is not None:
            self._allowed &= on_grid(region, self.shape, "region").ravel() != 0
        self._n_allowed = int(self._allowed.sum())
        self._allowed_changed()

    @property
    def exhausted(self) -> bool:
        """Whether every pixel has been asked for, told or skipped."""
        return not self._n_open

    @property
    def done(self) -> bool:
        """Whether the target error is met. Never without one."""
        if self._task.target_error is None:
            return False
        complete = not (self._n_open or self._pending)
        return complete or (self._stop_rule_met() and not self._uncovered)

    @property
    def measured(self) -> NDArray[np.bool_]:
        return self._measured.reshape(self.shape).copy()

    def _view(self, quick: bool) -> Belief:
        return self._recent_belief() if quick and self._can_audit() else self._belief()

    def reconstruction(self, *, quick: bool = False) -> NDArray[Any]:
        """Labels [rows, cols]: -1 is unknown, and -2 lies outside the mask.

        ``quick`` may lag by a few points, and is for showing a scan while it runs.
        """
        labels = self._view(quick).labels.astype(np.int64)
        labels[labels == self.n_classes] = UNKNOWN
        labels[~self._inside] = NO_DATA
        return labels.reshape(self.shape)

    def uncertainty(self, *, quick: bool = False) -> NDArray[np.float32]:
        """The sampler's own probability that each pixel is wrong."""
        return self._view(quick).doubt.reshape(self.shape).copy()

    def estimate(self) -> ErrorEstimate:
        """The map's error. Without audits it is the sampler's own guess, and bounded only by
        the share of pixels that are unmeasured."""
        # A sum over a large grid is dear, and half a percent more points hardly change it.
        if self.n_measured > 1.005 * self._expected[0] or self.exhausted:
            doubt = self._recent_belief().doubt
            value = float(doubt.sum()) / self.n_pixels
            if self._auditor is not None:
                value = self._auditor.calibrated(doubt, ~self._measured & self._inside)
            self._expected = self.n_measured, value, float(doubt[self._measured].sum())
        _, value, measured_wrong = self._expected
        at_most = (self.n_pixels - self.n_measured + measured_wrong) / self.n_pixels
        if self._auditor is None:
            return ErrorEstimate(min(value, at_most), 0.0, at_most, 0)
        return self._auditor.estimate(value, at_most)

    def largest_unseen(self) -> float:
        """The diameter, in ``spacing``'s unit, of the largest disc centred on a pixel that
        holds no measurement."""
        return 2 * float(self._grid.gaps(self.measured).max())

    def area_fractions(self) -> NDArray[np.float64]:
        """[n_classes + 1, 3]: each class's share of the area and its 95% interval. The last
        row is unknown."""
        return area_fractions(
            self._belief(), self._grid, self.n_classes + 1, self.n_measured, self.estimate()
        )
