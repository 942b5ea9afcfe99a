"""What a detector driver must offer. ``contract.check_detector`` tests it."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class DetectorError(RuntimeError):
    """The detector failed or refused. The message names the cause and the remedy."""


class Aborted(Exception):
    """Raised by ``Detector.acquire`` when it stops because it was told to."""


@dataclass(frozen=True)
class DetectorInfo:
    name: str
    axis: NDArray[np.float64]
    axis_unit: str
    """ "nm", "cm-1" or "pixel"."""
    saturation: float | None = None
    """Counts at which one frame clips."""
    min_exposure_s: float = 1e-6
    max_exposure_s: float = float("inf")
    temperature_c: float | None = None
    temperature_locked: bool | None = None
    overhead_s: float = 0.0
    """Usual time that an acquisition takes beyond its exposure."""
    simulated: bool = False
    details: dict[str, str] = field(default_factory=dict)


class Detector(Protocol):
    """One thread makes the detector, calls all its methods and closes it, as COM demands."""

    def describe(self) -> DetectorInfo:
        """Report the present state, without exposing."""
        ...

    def configure(self, grating: int | None, centre_nm: float | None) -> None:
        """Move the spectrograph. Leave alone what is None; refuse what cannot be done."""
        ...

    def acquire(self, exposure_s: float, n_frames: int, stop: threading.Event) -> NDArray[Any]:
        """Give raw counts [n_frames, n_bands], all of light that arrived after this call began.

        Once ``stop`` is set, raise ``Aborted`` as soon as the hardware allows.
        """
        ...

    def close(self) -> None: ...


def refuse_spectrograph(name: str, grating: int | None, centre_nm: float | None) -> None:
    """``configure`` for a detector with fixed optics."""
    if grating is not None or centre_nm is not None:
        raise DetectorError(
            f"{name} has no grating to move. Remove grating and centre_nm from the plan."
        )
