"""The virtual microscope's camera. It sees the specimen only through the DAQ's outputs."""

import threading
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramanscout.virtual.clock import Clock
from ramanscout.virtual.specimen import Specimen
from ramanscout_server.detector import Aborted, DetectorError, DetectorInfo, refuse_spectrograph

NAME = "virtual microscope"
LOG_LENGTH = 10_000


class Spot(NamedTuple):
    """Where the beam is, and whether it shines."""

    x_um: float
    y_um: float
    lit: bool


class LoggedExposure(NamedTuple):
    x_um: float
    y_um: float
    exposure_s: float
    n_frames: int
    lit: bool


class VirtualDetector:
    def __init__(
        self,
        specimen: Specimen,
        spot: Callable[[], Spot],
        clock: Clock,
        overhead_s: float,
        rng: np.random.Generator,
    ) -> None:
        self._specimen = specimen
        self._spot = spot
        self._clock = clock
        self._overhead_s = overhead_s
        self._rng = rng
        self._fail = False
        self._stalls_s: deque[float] = deque()
        self.exposures: deque[LoggedExposure] = deque(maxlen=LOG_LENGTH)

    def fail_next(self) -> None:
        self._fail = True

    def stall_next(self, duration_s: float) -> None:
        """Make an exposure take this much real time. Each call stalls one more exposure."""
        self._stalls_s.append(duration_s)

    def describe(self) -> DetectorInfo:
        return DetectorInfo(
            name=NAME,
            axis=self._specimen.axis,
            axis_unit=getattr(self._specimen, "axis_unit", "cm-1"),
            saturation=self._specimen.saturation,
            temperature_c=-70.0,
            temperature_locked=True,
            overhead_s=self._overhead_s,
            simulated=True,
        )

    def configure(self, grating: int | None, centre_nm: float | None) -> None:
        refuse_spectrograph(f"The {NAME}", grating, centre_nm)

    def acquire(
        self, exposure_s: float, n_frames: int, stop: threading.Event
    ) -> NDArray[np.float32]:
        if self._fail:
            self._fail = False
            raise DetectorError("The virtual camera failed, as it was told to.")
        start = self._spot()
        self.exposures.append(LoggedExposure(*start[:2], exposure_s, n_frames, start.lit))
        ends_s = self._clock.now_s() + self._overhead_s + n_frames * exposure_s
        frames = self._frames(start, exposure_s, n_frames)
        if self._stalls_s:
            stop.wait(self._stalls_s.popleft())
        self._clock.spend(ends_s - self._clock.now_s(), stop)
        if stop.is_set():
            raise Aborted
        if (end := self._spot()) != start:  # as on a real rig, the spectrum is then spoilt
            frames = (frames + self._frames(end, exposure_s, n_frames)) / 2
        return frames.astype(np.float32)

    def close(self) -> None:
        """There is nothing to let go of."""

    def _frames(self, spot: Spot, exposure_s: float, n_frames: int) -> NDArray[np.float64]:
        specimen, rng = self._specimen, self._rng
        return np.array(
            [
                specimen.expose(spot.x_um, spot.y_um, exposure_s, rng)
                if spot.lit
                else specimen.dark(exposure_s, rng)
                for _ in range(n_frames)
            ]
        )
