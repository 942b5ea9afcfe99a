"""Acquisitions by id: running each once, and keeping the latest for those who ask again."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from typing import Any, Callable

import grpc
import numpy as np
import structlog
from numpy.typing import NDArray

from ramanscout_server.detector import Aborted, Detector, DetectorError
from ramanscout_server.refusal import Refusal
from ramanscout_server.worker import DetectorWorker, as_detector_error
from ramanscout_shared.arrays import pack_counts
from ramanscout_shared.link import GRACE_S, MAX_COUNTS_BYTES
from ramanscout_shared.v1 import spectrometer_pb2 as pb
from ramanscout_shared.v1.spectrum_pb2 import AcquisitionSettings, Counts

MAX_BUFFERED = 256
MAX_BUFFERED_BYTES = 2 * MAX_COUNTS_BYTES

log = structlog.get_logger()


class Caller:
    """The controller at the other end of a stream."""

    left_at = float("inf")

    def leave(self) -> None:
        self.left_at = time.monotonic()


class Attempt:
    """One try at an acquisition."""

    def __init__(self, number: int, settings: AcquisitionSettings, caller: Caller) -> None:
        self.caller = caller
        self.number = number
        self.settings = settings
        self.stop = threading.Event()
        self.ended = threading.Event()
        self.counts: Counts | None = None
        self.n_bytes = 0
        self.error: DetectorError | None = None
        self.discarded = False
        self.started_s = self.finished_s = 0.0
        self.ended_at = 0.0

    @property
    def sound(self) -> bool:
        """Whether the beam was surely on its spot throughout, so that anyone may use the counts."""
        attended = self.ended_at <= self.caller.left_at + GRACE_S
        return self.counts is not None and attended and not self.discarded

    def message(self) -> pb.Acquisition:
        return pb.Acquisition(
            counts=self.counts,
            started_s=self.started_s,
            finished_s=self.finished_s,
            age_s=time.monotonic() - self.ended_at,
            settings=self.settings,
        )


class Acquisitions:
    def __init__(self, worker: DetectorWorker, clock: Callable[[], float]) -> None:
        self._worker = worker
        self._clock = clock
        self._lock = threading.Lock()
        self._buffer: OrderedDict[str, Attempt] = OrderedDict()
        self._n_bytes = 0
        self._latest: Attempt | None = None

    @property
    def busy(self) -> bool:
        latest = self._latest
        return latest is not None and not latest.ended.is_set() and not latest.stop.is_set()

    def start(self, request: pb.AcquireRequest, caller: Caller) -> Attempt:
        """Give the attempt that answers ``request``, exposing only if there is none."""
        with self._lock:
            known = self._buffer.get(request.id)
            if known is not None and (known.number == request.attempt or known.sound):
                if known.settings != request.settings and not known.stop.is_set():
                    raise Refusal(
                        grpc.StatusCode.ALREADY_EXISTS,
                        f"Acquisition {request.id!r} exists with other settings. Use a new id.",
                    )
                return known
            if self.busy:
                raise Refusal(
                    grpc.StatusCode.FAILED_PRECONDITION,
                    "Another acquisition is running. Wait for it or abort it.",
                )
            attempt = self._latest = Attempt(request.attempt, request.settings, caller)
            self._keep(request.id, attempt)
        self._worker.submit(lambda detector: self._run(detector, request.id, attempt))
        return attempt

    def abort(self, request: pb.AbortRequest) -> Attempt | None:
        """Stop an attempt, and give it if it had already finished."""
        with self._lock:
            known = self._buffer.get(request.id)
            if known is not None and known.number == request.attempt:
                known.discarded |= request.discard
                if known.counts is not None:
                    return known
                known.stop.set()
            elif known is None or (known.ended.is_set() and not known.sound):
                # The request may still be on its way. It must not expose when it arrives.
                forbidden = Attempt(request.attempt, AcquisitionSettings(), Caller())
                forbidden.stop.set()
                forbidden.ended.set()
                self._keep(request.id, forbidden)
        return None

    def abort_running(self) -> None:
        with self._lock:
            if self._latest is not None and not self._latest.ended.is_set():
                self._latest.stop.set()

    def find(self, acquisition_id: str) -> Attempt | None:
        with self._lock:
            known = self._buffer.get(acquisition_id)
            return known if known is not None and known.sound else None

    def _keep(self, acquisition_id: str, attempt: Attempt) -> None:
        if acquisition_id in self._buffer:
            self._n_bytes -= self._buffer.pop(acquisition_id).n_bytes
        self._buffer[acquisition_id] = attempt
        while len(self._buffer) > MAX_BUFFERED or self._n_bytes > MAX_BUFFERED_BYTES:
            self._n_bytes -= self._buffer.popitem(last=False)[1].n_bytes

    def _run(self, detector: Detector, acquisition_id: str, attempt: Attempt) -> None:
        counts = None
        attempt.started_s = self._clock()
        try:
            counts = pack_counts(_expose(detector, attempt))
        except Aborted:
            log.info("acquisition aborted", id=acquisition_id)
        except Exception as error:
            log.exception("acquisition failed", id=acquisition_id)
            attempt.error = as_detector_error(error)
        with self._lock:
            attempt.finished_s, attempt.ended_at = self._clock(), time.monotonic()
            if counts is not None and not attempt.stop.is_set():
                attempt.counts = counts
                if self._buffer.get(acquisition_id) is attempt:
                    attempt.n_bytes = counts.ByteSize()
                    self._n_bytes += attempt.n_bytes
            attempt.ended.set()


def _expose(detector: Detector, attempt: Attempt) -> NDArray[Any]:
    settings = attempt.settings
    if attempt.stop.is_set():
        raise Aborted
    frames = detector.acquire(settings.exposure_s, settings.n_frames, attempt.stop)
    if frames.ndim != 2 or len(frames) != settings.n_frames:
        raise DetectorError(
            f"The driver gave counts of shape {frames.shape} for {settings.n_frames} frames. "
            "Check it with 'ramanscout-server --self-test'."
        )
    if settings.summed and settings.n_frames > 1:
        return frames.sum(axis=0, keepdims=True, dtype=np.float64)  # 16-bit counts would wrap
    return frames
