"""What a scan tells its listeners. They are called in turn, on the thread that runs the scan."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class StopReason(StrEnum):
    """Why a scan is not running. The value is what its file stores."""

    TARGET = "target error reached"
    UNTIL = "requested points measured"
    EXHAUSTED = "every pixel measured"
    TIME = "time budget spent"
    DOSE = "dose budget spent"
    STOPPED = "stopped by the operator"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    OPEN = "running or killed"

    @property
    def complete(self) -> bool:
        """Whether the scan did all that it was ordered to."""
        return self not in (self.STOPPED, self.INTERRUPTED, self.FAILED, self.OPEN)


@dataclass(frozen=True)
class Progress:
    """How far a scan has come."""

    n_measured: int
    """Distinct pixels."""
    n_pixels: int
    n_expected: int | None
    """Pixels at the stop: exact with ``until``, else a rough forecast, or None as yet."""
    instrument_time_s: float
    raster_time_s: float
    """What one plain exposure of every pixel would take."""
    target_error: float | None
    error: tuple[float, float, float] | None
    """Estimated share of wrong pixels, with its lower and upper bound."""

    @property
    def time_left_s(self) -> float | None:
        if self.n_expected is None or not self.n_measured:
            return None
        return max(self.n_expected / self.n_measured - 1, 0) * self.instrument_time_s

    @property
    def time_saved_s(self) -> float:
        """Against a raster, if the scan ends as forecast."""
        return self.raster_time_s - self.instrument_time_s - (self.time_left_s or 0.0)


@dataclass(frozen=True)
class PointMeasured:
    """An exposure that is safely on disk."""

    index: int
    pixel: tuple[int, int]
    label: int
    progress: Progress


@dataclass(frozen=True)
class Notice:
    """Something that the operator should know, such as a drift that was corrected."""

    text: str


@dataclass(frozen=True)
class ScanEnded:
    reason: StopReason


Event = PointMeasured | Notice | ScanEnded
Listener = Callable[[Event], None]
