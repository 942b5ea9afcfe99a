"""The one thread that owns the detector."""

from __future__ import annotations

import queue
import threading
from concurrent import futures
from typing import Any, Callable, TypeVar

from ramanscout_server.detector import Detector, DetectorError

T = TypeVar("T")

OPEN_TIMEOUT_S = 180.0
"""Vendor programs that the driver launches can take minutes."""
CLOSE_TIMEOUT_S = 15.0


class DetectorWorker:
    """Runs jobs on the detector in order.

    Not a ThreadPoolExecutor: that is joined at exit, so a hung driver would keep the server alive.
    """

    def __init__(self, open_detector: Callable[[], Detector]) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="detector", daemon=True)
        self._thread.start()
        try:
            self._detector = self._call(open_detector, OPEN_TIMEOUT_S)
        except BaseException:
            self._jobs.put(None)
            raise

    def submit(self, job: Callable[[Detector], None]) -> None:
        """Queue a job that handles its own errors."""
        self._jobs.put(lambda: job(self._detector))

    def call(self, job: Callable[[Detector], T], timeout_s: float) -> T:
        return self._call(lambda: job(self._detector), timeout_s)

    def close(self) -> None:
        try:
            self.call(lambda detector: detector.close(), CLOSE_TIMEOUT_S)
        finally:
            self._jobs.put(None)

    def _call(self, job: Callable[[], T], timeout_s: float) -> T:
        future: futures.Future[Any] = futures.Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)

        self._jobs.put(run)
        if not futures.wait([future], timeout_s).done:
            future.cancel()
            raise DetectorError(
                f"The detector did not answer within {timeout_s:.0f} s. Look for an open dialog "
                "on the spectrometer PC, or restart ramanscout-server there."
            )
        try:
            return future.result()
        except Exception as error:
            raise as_detector_error(error) from error

    def _run(self) -> None:
        for job in iter(self._jobs.get, None):
            job()


def as_detector_error(error: Exception) -> DetectorError:
    """Vendor libraries raise what they like; the controller gets one kind of message."""
    if isinstance(error, DetectorError):
        return DetectorError(str(error))
    return DetectorError(
        f"The detector's driver failed ({type(error).__name__}: {error}). "
        "Check the detector and its software on the spectrometer PC."
    )
