"""All that is fixed before a scan's first exposure."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.scan.calibration import Calibration
from ramanscout.scan.plan import Plan
from ramanscout.spectra.dataset import AxisUnit


@dataclass(frozen=True)
class Setup:
    scan_id: str
    plan: Plan
    calibration: Calibration
    axis: NDArray[np.float64]
    """After calibration."""
    axis_unit: AxisUnit
    detector: dict[str, Any]
    """As the server described it, but for the axis."""
    class_names: tuple[str, ...]
    """Empty for a survey."""
    versions: dict[str, str]
    mask: NDArray[np.bool_] | None = None
    guide: NDArray[np.floating] | None = None
    guide_time_s: float = 0.0
    """Instrument time that the bright-field image took."""
    truth: NDArray[np.integer] | None = None
    sampler_model: Any = None
    """From the plan's ``weights``, in place of the shipped one."""

    @cached_property
    def n_pixels(self) -> int:
        field = self.plan.field
        return field.rows * field.cols if self.mask is None else int(self.mask.sum())

    @cached_property
    def n_ordered(self) -> int | None:
        """Distinct pixels at which the scan stops, where the plan gives a number."""
        if (until := self.plan.sampling.until) is not None:
            return max(math.ceil(round(until * self.n_pixels, 6)), 1)
        return min(self.plan.survey.points, self.n_pixels) if self.plan.is_survey else None

    @property
    def overhead_s(self) -> float:
        """The time that a point is expected to take beyond its exposure."""
        return self.detector["overhead_s"] + self.plan.galvos.settle_s

    def raster_time_s(self, overhead_s: float) -> float:
        """One plain exposure of every pixel, with this much more time at each."""
        return self.n_pixels * (self.plan.least_frames * self.plan.exposure.frame_s + overhead_s)
