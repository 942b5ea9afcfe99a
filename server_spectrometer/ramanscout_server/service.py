"""The spectrometer's gRPC service: checks each request, then hands it on."""

from __future__ import annotations

import functools
import math
import time
from dataclasses import dataclass
from typing import Any, Callable, Iterator

import grpc
import structlog

from ramanscout_server.acquisitions import Acquisitions, Caller
from ramanscout_server.detector import Detector, DetectorError, DetectorInfo
from ramanscout_server.lease import Lease
from ramanscout_server.refusal import Refusal
from ramanscout_server.worker import DetectorWorker
from ramanscout_shared import VERSION
from ramanscout_shared.link import (
    CONFIGURE_TIMEOUT_S,
    MAX_COUNTS_BYTES,
    MAX_EXPOSURE_S,
    MAX_FRAMES,
    PROTOCOL_VERSION,
)
from ramanscout_shared.v1 import spectrometer_pb2 as pb
from ramanscout_shared.v1.spectrometer_pb2_grpc import SpectrometerServiceServicer
from ramanscout_shared.v1.spectrum_pb2 import AcquisitionSettings, Axis

MAX_ID_CHARACTERS = 128
DESCRIBE_TIMEOUT_S = 30.0
_POLL_S = 0.5

log = structlog.get_logger()


@dataclass(frozen=True)
class Limits:
    """What one request may ask for."""

    max_exposure_s: float = MAX_EXPOSURE_S
    max_frames: int = MAX_FRAMES


def _rpc(method: Callable[..., Any]) -> Callable[..., Any]:
    """Turn refusals and detector faults into statuses."""

    @functools.wraps(method)
    def answer(
        self: SpectrometerService, request: Any, context: grpc.ServicerContext, *more: Any
    ) -> Any:
        try:
            return method(self, request, context, *more)
        except (Refusal, DetectorError) as error:
            log.warning(
                "refused", request=type(request).__name__, peer=context.peer(), reason=str(error)
            )
            code = error.code if isinstance(error, Refusal) else grpc.StatusCode.INTERNAL
            return context.abort(code, str(error)[:1000])

    return answer


class SpectrometerService(SpectrometerServiceServicer):
    def __init__(
        self,
        open_detector: Callable[[], Detector],
        limits: Limits = Limits(),
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._limits = limits
        self._worker = DetectorWorker(open_detector)
        self._acquisitions = Acquisitions(self._worker, clock)
        self._lease = Lease(on_handover=self._acquisitions.abort_running)
        try:
            self._refresh()
        except DetectorError:
            self._worker.close()
            raise

    def close(self) -> None:
        self._acquisitions.abort_running()
        self._worker.close()

    @_rpc
    def Describe(self, request: pb.DescribeRequest, _: Any) -> pb.DescribeResponse:
        _check_version(request.protocol_version)
        if not self._acquisitions.busy:
            self._refresh()
        return pb.DescribeResponse(description=self._description)

    @_rpc
    def TakeLease(self, request: pb.TakeLeaseRequest, _: Any) -> pb.TakeLeaseResponse:
        _check_version(request.protocol_version)
        return self._lease.take(request)

    @_rpc
    def ReleaseLease(self, request: pb.ReleaseLeaseRequest, _: Any) -> pb.ReleaseLeaseResponse:
        self._lease.release(request.lease)
        return pb.ReleaseLeaseResponse()

    @_rpc
    def Configure(self, request: pb.ConfigureRequest, _: Any) -> pb.ConfigureResponse:
        self._lease.use(request.lease)
        grating = request.grating if request.HasField("grating") else None
        centre_nm = request.centre_nm if request.HasField("centre_nm") else None
        if grating == 0 or not 0 <= request.centre_nm < math.inf:
            raise _invalid("Gratings count from 1, and centre_nm must be finite and not negative.")
        self._worker.call(lambda it: it.configure(grating, centre_nm), CONFIGURE_TIMEOUT_S)
        self._refresh()
        log.info("configured", grating=grating, centre_nm=centre_nm)
        return pb.ConfigureResponse(description=self._description)

    def Acquire(
        self, requests: Iterator[pb.AcquireRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.AcquireResponse]:
        caller = Caller()
        if context.add_callback(caller.leave):
            for request in requests:
                yield self._acquire(request, context, caller)

    @_rpc
    def Abort(self, request: pb.AbortRequest, _: Any) -> pb.AbortResponse:
        self._lease.use(request.lease)
        _check_id(request.id)
        finished = self._acquisitions.abort(request)
        return pb.AbortResponse(acquisition=finished.message() if finished else None)

    @_rpc
    def Transfer(self, request: pb.TransferRequest, _: Any) -> pb.TransferResponse:
        self._lease.use(request.lease)
        finished = self._acquisitions.find(request.id)
        return pb.TransferResponse(acquisition=finished.message() if finished else None)

    @_rpc
    def _acquire(
        self, request: pb.AcquireRequest, context: grpc.ServicerContext, caller: Caller
    ) -> pb.AcquireResponse:
        self._lease.use(request.lease)
        _check_id(request.id)
        self._check_settings(request.settings)
        attempt = self._acquisitions.start(request, caller)
        while not attempt.ended.wait(_POLL_S) and context.is_active():
            pass  # the deadline is the client's to keep
        if attempt.error is not None:
            raise DetectorError(str(attempt.error))
        if attempt.counts is None:
            raise Refusal(grpc.StatusCode.ABORTED, f"Acquisition {request.id!r} was aborted.")
        return pb.AcquireResponse(acquisition=attempt.message())

    def _refresh(self) -> None:
        info = self._worker.call(lambda detector: detector.describe(), DESCRIBE_TIMEOUT_S)
        self._description = _description(info, self._limits)

    def _check_settings(self, settings: AcquisitionSettings) -> None:
        can = self._description
        if not can.min_exposure_s <= settings.exposure_s <= can.max_exposure_s:
            raise _invalid(
                f"An exposure of {settings.exposure_s:g} s is outside this spectrometer's "
                f"{can.min_exposure_s:g} to {can.max_exposure_s:g} s. Change exposure_s."
            )
        if not 1 <= settings.n_frames <= can.max_frames:
            raise _invalid(f"Ask for 1 to {can.max_frames} frames, not {settings.n_frames}.")


def _description(info: DetectorInfo, limits: Limits) -> pb.Description:
    frame_bytes = 8 * max(len(info.axis), 1)
    return pb.Description(
        detector=info.name,
        axis=Axis(values=info.axis.tolist(), unit=info.axis_unit),
        saturation=info.saturation,
        min_exposure_s=info.min_exposure_s,
        max_exposure_s=min(info.max_exposure_s, limits.max_exposure_s),
        max_frames=min(limits.max_frames, MAX_COUNTS_BYTES // frame_bytes),
        temperature_c=info.temperature_c,
        temperature_locked=info.temperature_locked,  # type: ignore[arg-type]  # None is absent
        simulated=info.simulated,
        overhead_s=info.overhead_s,
        server_version=VERSION,
        details=info.details,
    )


def _check_version(version: int) -> None:
    if version != PROTOCOL_VERSION:
        raise Refusal(
            grpc.StatusCode.FAILED_PRECONDITION,
            f"The controller speaks protocol version {version}, and ramanscout-server {VERSION} "
            f"speaks {PROTOCOL_VERSION}. Install the same release on both PCs.",
        )


def _check_id(acquisition_id: str) -> None:
    if not 0 < len(acquisition_id) <= MAX_ID_CHARACTERS:
        raise _invalid(f"An acquisition's id must have 1 to {MAX_ID_CHARACTERS} characters.")


def _invalid(message: str) -> Refusal:
    return Refusal(grpc.StatusCode.INVALID_ARGUMENT, message)
