"""A detector that needs no hardware, for trying out the link between the two PCs."""

from __future__ import annotations

import threading

import numpy as np
from numpy.typing import NDArray

from ramanscout_server.detector import Aborted, DetectorInfo, refuse_spectrograph

_NAME = "simulated silicon"
_FULL_SCALE = 65535


class Simulated:
    """Always sees silicon's line, with shot noise, wherever the beam is."""

    def __init__(self) -> None:
        self._axis = np.linspace(200.0, 1900.0, 1340)
        self._counts_per_s = 200 + 20_000 / (1 + ((self._axis - 520.7) / 3) ** 2)
        self._rng = np.random.default_rng()

    def describe(self) -> DetectorInfo:
        return DetectorInfo(_NAME, self._axis, "cm-1", saturation=_FULL_SCALE, simulated=True)

    def configure(self, grating: int | None, centre_nm: float | None) -> None:
        refuse_spectrograph(f"The {_NAME}", grating, centre_nm)

    def acquire(
        self, exposure_s: float, n_frames: int, stop: threading.Event
    ) -> NDArray[np.uint16]:
        if stop.wait(exposure_s * n_frames):
            raise Aborted
        counts = 600 + self._rng.poisson(self._counts_per_s * exposure_s, (n_frames, 1340))
        return np.minimum(counts, _FULL_SCALE).astype(np.uint16)

    def close(self) -> None:
        """There is nothing to let go of."""
