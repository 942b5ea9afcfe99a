"""The whole instrument behind one object."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.errors import InputError, InstrumentError
from ramanscout.instruments.galvos import Position
from ramanscout.instruments.guard import GuardedBeam
from ramanscout.instruments.settings import RigSettings
from ramanscout.instruments.spectrometer import Description, Spectrometer
from ramanscout_shared.arrays import unpack_counts
from ramanscout_shared.v1.spectrometer_pb2 import AcquireRequest, Acquisition
from ramanscout_shared.v1.spectrum_pb2 import AcquisitionSettings

MAX_ATTEMPTS = 3


@dataclass(frozen=True, eq=False)
class Exposure:
    counts: NDArray[Any]
    """[n_frames, n_bands], or one row if summed. Read-only."""
    elapsed_s: float
    """On the instrument's clock since the previous exposure ended. Their sum is instrument time."""
    lit_s: float
    """How long the beam shone on the spot, failed attempts included."""


class Rig:
    """Mirrors, shutter, photodiode and spectrometer, for use in a ``with`` block by one thread.

    Entering takes the lease and sets the grating, but moves no mirror. However the block or the
    process ends, the shutter is closed and the beam parked.
    """

    def __init__(
        self, settings: RigSettings, on_notice: Callable[[str], None] = lambda _: None
    ) -> None:
        # A plan is a RigSettings too. Checking again also catches values that skipped validation.
        self._settings = RigSettings.model_validate(
            settings.model_dump(include=set(RigSettings.model_fields))
        )
        self._on_notice = on_notice
        self._target: Position = settings.galvos.park_v
        self._finished_s: float | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # The lease comes first: a second controller must not touch the DAQ.
            self._spectrometer = Spectrometer(self._settings.spectrometer, self._on_notice)
            stack.callback(self._spectrometer.close)
            self._guard = GuardedBeam(self._settings, self._spectrometer.lease, self._on_notice)
            stack.callback(self._guard.close)
            self._clean_up = stack.pop_all()
        return self

    def __exit__(self, kind: object, cause: BaseException | None, traceback: object) -> None:
        try:
            self._clean_up.close()
        except InstrumentError as error:
            if isinstance(cause, Exception):
                raise InstrumentError(f"{cause}\n{error}") from cause
            raise

    def describe(self) -> Description:
        return self._spectrometer.describe()

    def move(self, volts: ArrayLike) -> None:
        """Ramp the mirrors to x, y and let them settle."""
        x, y = np.asarray(volts, dtype=float).tolist()
        with self._guard.use() as beam:
            beam.galvos.move((x, y))
        self._target = (x, y)

    def rest(self) -> None:
        """Close the shutter and park. The next measurement returns to the spot by itself."""
        self._guard.rest()

    def acquire(
        self,
        acquisition_id: str,
        exposure_s: float,
        n_frames: int = 1,
        *,
        summed: bool = False,
        dark: bool = False,
        meanwhile: Callable[[], object] | None = None,
    ) -> Exposure:
        """Measure at the spot last moved to, riding out faults of the link.

        An id that the server still holds is answered without exposing, so an id must stand for
        one spot. ``dark`` leaves the shutter closed. ``meanwhile`` runs once, during the exposure.
        """
        settings = AcquisitionSettings(exposure_s=exposure_s, n_frames=n_frames, summed=summed)
        wasted_s = 0.0
        for _ in range(MAX_ATTEMPTS):
            request = AcquireRequest(
                lease=self._spectrometer.lease,
                id=acquisition_id,
                attempt=secrets.randbits(64),
                settings=settings,
            )
            acquisition, lit_at, dark_at = self._attempt(request, dark, meanwhile)
            if acquisition is not None:
                return self._exposure(acquisition, dark, wasted_s + self._lit_s(acquisition))
            wasted_s += dark_at - lit_at
            meanwhile = None
            self.rest()
            acquisition = self._spectrometer.recover(request, dark_at)
            if acquisition is not None:
                return self._exposure(acquisition, dark, wasted_s)
        raise InstrumentError(
            f"The spectrometer answers, but {MAX_ATTEMPTS} exposures in a row did not end in time. "
            "Look for an open dialog on its PC, restart ramanscout-server, or raise timeout_s."
        )

    def transfer(self, acquisition_id: str) -> Exposure | None:
        """Fetch a finished acquisition again, if the server has it and the beam was on for it."""
        acquisition = self._spectrometer.transfer(acquisition_id)
        if acquisition is None:
            return None
        return self._exposure(acquisition, False, self._lit_s(acquisition))

    def bright_field(self, volts: ArrayLike) -> NDArray[np.float64]:
        """The photodiode's voltage at each of ``volts`` [n, 2], visited in that order."""
        spots = np.asarray(volts, dtype=float).reshape(-1, 2)
        self._settings.galvos.check(spots)
        with self._guard.use() as beam:
            if beam.photodiode is None:
                raise InputError("A bright-field image needs a [photodiode] table in the plan.")
            beam.galvos.move(tuple(spots[0].tolist()))
            with beam.lit():
                return beam.photodiode.read_at(beam.galvos, spots)

    def _attempt(
        self, request: AcquireRequest, dark: bool, meanwhile: Callable[[], object] | None
    ) -> tuple[Acquisition | None, float, float]:
        """Expose once. Also give the times at which the light came on and was about to go off."""
        overlap = None if meanwhile is None else partial(self._guard.run_during, meanwhile)
        timeout_s = self._settings.spectrometer.timeout_s
        with self._guard.use(
            2 * self._spectrometer.expected_s(request.settings) + timeout_s
        ) as beam:
            if not dark:
                beam.galvos.move(self._target)
            with nullcontext() if dark else beam.lit():
                lit_at = time.monotonic()
                try:
                    return self._spectrometer.expose(request, overlap), lit_at, time.monotonic()
                except BaseException:
                    # Before the light goes off, so that no half-lit spectrum is kept.
                    self._spectrometer.abort(request)
                    raise

    def _lit_s(self, acquisition: Acquisition) -> float:
        shutter = self._settings.shutter
        waiting_s = shutter.delay_s if shutter else self._settings.galvos.settle_s
        return acquisition.finished_s - acquisition.started_s + waiting_s

    def _exposure(self, acquisition: Acquisition, dark: bool, lit_s: float) -> Exposure:
        # A restarted server's clock starts anew.
        since_s = acquisition.started_s
        if self._finished_s is not None:
            since_s = min(since_s, self._finished_s)
        self._finished_s = acquisition.finished_s
        elapsed_s = acquisition.finished_s - since_s
        return Exposure(unpack_counts(acquisition.counts), elapsed_s, 0.0 if dark else lit_s)
