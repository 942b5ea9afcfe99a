"""The spectrometer as the controller uses it: calls that ride out faults of the link."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InstrumentError
from ramanscout.instruments.link import RETRY_PAUSE_S, LeaseLost, Link, LinkLost, Overlap
from ramanscout.instruments.settings import SpectrometerSettings
from ramanscout.spectra.dataset import AxisUnit
from ramanscout_shared.link import CONFIGURE_TIMEOUT_S, PROTOCOL_VERSION
from ramanscout_shared.v1 import spectrometer_pb2 as pb
from ramanscout_shared.v1.spectrum_pb2 import AcquisitionSettings

_READOUT_S = 0.25
"""Allowed for each frame, on top of ``timeout_s``."""
_CONNECT_S = 1.0
"""A server that was never there is reported this soon."""


@dataclass(frozen=True, eq=False)
class Description:
    """The detector, as its server reports it."""

    detector: str
    axis: NDArray[np.float64]
    axis_unit: AxisUnit
    saturation: float | None
    min_exposure_s: float
    max_exposure_s: float
    max_frames: int
    temperature_c: float | None
    temperature_locked: bool | None
    simulated: bool
    overhead_s: float
    server_version: str
    details: dict[str, str]

    @classmethod
    def from_message(cls, message: pb.Description) -> "Description":
        def optional(name: Any) -> Any:
            return getattr(message, name) if message.HasField(name) else None

        return cls(
            detector=message.detector,
            axis=np.array(message.axis.values),
            axis_unit=cast(AxisUnit, message.axis.unit),
            saturation=optional("saturation"),
            min_exposure_s=message.min_exposure_s,
            max_exposure_s=message.max_exposure_s,
            max_frames=message.max_frames,
            temperature_c=optional("temperature_c"),
            temperature_locked=optional("temperature_locked"),
            simulated=message.simulated,
            overhead_s=message.overhead_s,
            server_version=message.server_version,
            details=dict(message.details),
        )


class Spectrometer:
    """Holds the lease from the moment it is made until it is closed."""

    def __init__(self, settings: SpectrometerSettings, on_notice: Callable[[str], None]) -> None:
        self._settings = settings
        self._on_notice = on_notice
        self._link = Link(settings)
        self._stub = self._link.stub
        self.lease = self._link.lease
        self._closed = threading.Event()
        threading.Thread(target=self._keep_lease, name="lease", daemon=True).start()
        try:
            self._first = self._connect()
        except BaseException:
            self.close()
            raise

    def describe(self) -> Description:
        request = pb.DescribeRequest(protocol_version=PROTOCOL_VERSION)
        return Description.from_message(self._persist(self._stub.Describe, request).description)

    def expected_s(self, settings: AcquisitionSettings) -> float:
        """The longest that an acquisition should take. Ocean's discard a frame first."""
        return (settings.n_frames + 1) * (settings.exposure_s + _READOUT_S) + self._first.overhead_s

    def expose(
        self, request: pb.AcquireRequest, meanwhile: Overlap | None
    ) -> pb.Acquisition | None:
        """Run one attempt. None means that it is time to shut off the light and ``recover``."""
        expected_s = self.expected_s(request.settings)
        due = time.monotonic() + expected_s
        while True:
            try:
                return self._link.acquire(request, expected_s, meanwhile)
            except LeaseLost:
                return None
            except LinkLost:
                # The detector may be exposing, so the light stays on until that would have ended.
                if time.monotonic() > due:
                    return None
                meanwhile = None
                time.sleep(RETRY_PAUSE_S)

    def recover(self, request: pb.AcquireRequest, dark_at: float) -> pb.Acquisition | None:
        """Mend the link. Give the attempt's counts if it ended before the light went off."""
        reply = self._persist(self._stub.Abort, self._abort_request(request, discard=True))
        # The reply's time on the wire makes this estimate late, never early.
        ended_at = time.monotonic() - reply.acquisition.age_s
        return reply.acquisition if reply.HasField("acquisition") and ended_at <= dark_at else None

    def abort(self, request: pb.AcquireRequest) -> None:
        self._link.tell(self._stub.Abort, self._abort_request(request, discard=False))

    def transfer(self, acquisition_id: str) -> pb.Acquisition | None:
        request = pb.TransferRequest(lease=self.lease, id=acquisition_id)
        reply = self._persist(self._stub.Transfer, request)
        return reply.acquisition if reply.HasField("acquisition") else None

    def close(self) -> None:
        self._closed.set()
        self._link.close()

    def _connect(self) -> Description:
        give_up_at = time.monotonic() + _CONNECT_S
        while True:
            try:
                return self._claim()
            except LinkLost:
                if time.monotonic() > give_up_at:
                    raise self._link.diagnose() from None
                time.sleep(RETRY_PAUSE_S)

    def _claim(self) -> Description:
        self._link.take_lease(self._on_notice)
        request = pb.ConfigureRequest(
            lease=self.lease, grating=self._settings.grating, centre_nm=self._settings.centre_nm
        )
        reply = self._link.call(self._stub.Configure, request, CONFIGURE_TIMEOUT_S)
        return Description.from_message(reply.description)

    def _reclaim(self) -> None:
        axis, first = self._claim().axis, self._first.axis
        if axis.shape != first.shape or not np.allclose(axis, first, rtol=1e-6, atol=0):
            raise InstrumentError(
                "The spectrometer came back with another spectral axis. Restore its grating, "
                "centre and binning, then resume."
            )

    def _persist(self, method: Callable[..., Any], request: Any) -> Any:
        """Repeat a call until it is answered or patience runs out."""
        give_up_at = time.monotonic() + self._settings.healing_s
        lease_lost = link_lost = False
        while True:
            try:
                if lease_lost:
                    self._reclaim()
                    lease_lost = False
                reply = self._link.call(method, request)
            except LeaseLost:
                lease_lost = True
            except LinkLost as error:
                if time.monotonic() > give_up_at:
                    raise self._link.diagnose() from None
                if not link_lost:
                    self._on_notice(f"{error} Trying for {self._settings.healing_s:g} s.")
                link_lost = True
                time.sleep(RETRY_PAUSE_S)
            else:
                if link_lost:
                    self._on_notice("The spectrometer answers again.")
                return reply

    def _abort_request(self, request: pb.AcquireRequest, discard: bool) -> pb.AbortRequest:
        return pb.AbortRequest(
            lease=self.lease, id=request.id, attempt=request.attempt, discard=discard
        )

    def _keep_lease(self) -> None:
        while not self._closed.wait(min(1.0, self._settings.lease_s / 4)):
            self._link.renew_lease()
