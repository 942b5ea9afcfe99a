"""Adaptive exposure: how many frames a point gets."""

from dataclasses import dataclass

from ramanscout.labels import NO_DATA
from ramanscout.scan.plan import Plan
from ramanscout_shared.v1.scan_pb2 import PointReading

ENOUGH_SHARE_NOISE = 0.25
"""On an edge no class ever wins, but shares this precise tell scout where the edge lies. It asks
for the pixel again if more would be worth it. Other samplers use only the label."""


@dataclass(frozen=True)
class FramePolicy:
    """Frames come in batches, and each batch pays the detector's overhead again.

    So a batch is never much shorter than that overhead, and grows with the frames already taken.
    """

    first: int
    most: int
    confidence: float
    enough_noise: float

    @classmethod
    def of(cls, plan: Plan, overhead_s: float) -> "FramePolicy":
        least, exposure = plan.least_frames, plan.exposure
        most = least if plan.is_survey else exposure.max_frames or least
        if plan.budget.pixel_dose_s is not None:
            most = min(most, int(plan.budget.pixel_dose_s / exposure.frame_s * (1 + 1e-9)))
        worthwhile = round(overhead_s / exposure.frame_s)
        enough_noise = ENOUGH_SHARE_NOISE if plan.sampling.sampler == "scout" else 0.0
        return cls(max(least, min(worthwhile, most)), most, exposure.confidence, enough_noise)

    def more_frames(self, reading: PointReading, n_taken: int) -> int:
        """Frames to add to the ``n_taken`` that gave ``reading``. 0 ends the visit."""
        precise = bool(reading.shares) and reading.share_noise <= self.enough_noise
        if reading.label == NO_DATA or reading.confidence >= self.confidence or precise:
            return 0
        return max(min(max(self.first, n_taken // 2), self.most - n_taken), 0)
