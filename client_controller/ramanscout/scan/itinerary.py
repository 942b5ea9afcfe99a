"""Which exposure comes next, and when there is none."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from ramanscout.sampling.sampler import Sampler
from ramanscout.scan.events import StopReason
from ramanscout.scan.geometry import Geometry
from ramanscout.scan.setup import Setup
from ramanscout_shared.v1 import scan_pb2 as pb

Pixel = tuple[int, int]
_ROUNDING = 1 + 1e-9


class Itinerary:
    """Turns a sampler's wishes into planned points, within the plan's order and budgets.

    A point counts against the budgets from when it is promised, since a few are always under way.
    """

    def __init__(self, setup: Setup, sampler: Sampler) -> None:
        self._setup, self._plan = setup, setup.plan
        self._geometry, self._sampler = Geometry.of(setup.plan, setup.calibration), sampler
        self._pixel_dose_s = np.zeros(setup.plan.field.shape)
        self._dose_s = 0.0
        self._promised: deque[tuple[Pixel, int, pb.Purpose]] = deque()
        self._region: NDArray[np.bool_] | None = None
        self._n_planned = self._n_visited = 0
        self._under_way_s = 0.0
        self._n_under_way = self._n_timed = 0
        self._idle_s = setup.overhead_s
        self.time_s = setup.guide_time_s
        self.reason: StopReason | None = None
        """Why ``ask`` last promised nothing."""

    @property
    def overhead_s(self) -> float:
        """Mean time of a point beyond its exposure."""
        return self._idle_s / max(self._n_timed, 1)

    def ask(self, n_frames: int) -> None:
        """Promise the sampler's next choice, unless a point is waiting or the scan should end."""
        if self._promised:
            return
        self.reason = self._ordered_stop() or self._spent_budget(n_frames)
        if self.reason is None:
            row, col = self._sampler.ask()
            self._promise((int(row), int(col)), n_frames, pb.PURPOSE_ASKED)

    def next(self, n_read: int) -> pb.PlannedPoint | None:
        """The oldest promised point."""
        if not self._promised:
            return None
        (row, col), n_frames, purpose = self._promised.popleft()
        x_um, y_um = self._geometry.micrometres((row, col))
        x_volts, y_volts = self._geometry.volts((row, col))
        self._n_planned += 1
        return pb.PlannedPoint(
            index=self._n_planned - 1, purpose=purpose, row=row, col=col, x_um=x_um, y_um=y_um,
            x_volts=x_volts, y_volts=y_volts, exposure_s=self._plan.exposure.frame_s,
            n_frames=n_frames, read_before=n_read,
        )  # fmt: skip

    def return_to(self, pixel: Pixel, n_frames: int, purpose: pb.Purpose) -> bool:
        """Promise another exposure of a pixel, if the budgets allow it."""
        limit_s = (self._plan.budget.pixel_dose_s or math.inf) * _ROUNDING
        dose_s = self._pixel_dose_s[pixel] + n_frames * self._plan.exposure.frame_s
        if not n_frames or dose_s > limit_s or self._spent_budget(n_frames):
            return False
        self._promise(pixel, n_frames, purpose)
        return True

    def recall(self, point: pb.PlannedPoint) -> None:
        """Count a point that an earlier run planned."""
        self._charge((point.row, point.col), point.n_frames)
        self._n_planned += 1

    def arrived(self, point: pb.PlannedPoint, duration_s: float) -> None:
        exposure_s = point.exposure_s * point.n_frames
        self._under_way_s -= exposure_s
        self._n_under_way -= 1
        self._idle_s = duration_s - exposure_s + (self._idle_s if self._n_timed else 0.0)
        self._n_timed += 1
        self.time_s += duration_s

    def refine(self, region: NDArray[np.bool_] | None) -> None:
        if region is not None and self._setup.mask is not None:
            region = region & self._setup.mask
        self._region = region if region is not None and region.any() else None
        self._sampler.refine(self._region)

    def _promise(self, pixel: Pixel, n_frames: int, purpose: pb.Purpose) -> None:
        self._promised.append((pixel, n_frames, purpose))
        self._charge(pixel, n_frames)

    def _charge(self, pixel: Pixel, n_frames: int) -> None:
        exposure_s = n_frames * self._plan.exposure.frame_s
        self._n_visited += not self._pixel_dose_s[pixel]
        self._pixel_dose_s[pixel] += exposure_s
        self._dose_s += exposure_s
        self._under_way_s += exposure_s
        self._n_under_way += 1

    def _ordered_stop(self) -> StopReason | None:
        if (n_ordered := self._setup.n_ordered) is not None:
            if self._n_visited >= n_ordered:
                return StopReason.UNTIL
        elif self._sampler.done and not self._refining():
            return StopReason.TARGET
        return StopReason.EXHAUSTED if self._sampler.exhausted else None

    def _refining(self) -> bool:
        return self._region is not None and not self._pixel_dose_s[self._region].all()

    def _spent_budget(self, n_frames: int) -> StopReason | None:
        budget, exposure_s = self._plan.budget, n_frames * self._plan.exposure.frame_s
        ahead_s = self._under_way_s + exposure_s + (self._n_under_way + 1) * self.overhead_s
        if budget.time_s is not None and self.time_s + ahead_s > budget.time_s * _ROUNDING:
            return StopReason.TIME
        if budget.dose_s is not None and self._dose_s + exposure_s > budget.dose_s * _ROUNDING:
            return StopReason.DOSE
        return None
