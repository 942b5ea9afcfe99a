"""Makes sure that the beam does not stay on the specimen, whatever becomes of the scan.

What goes wrong                      Who shuts the shutter and parks
an error, Ctrl-C, a normal end       ``close``
the scan stops asking for points     a thread here, after ``IDLE_S``
the process is killed or frozen      the watchdog process
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ramanscout.errors import InstrumentError
from ramanscout.instruments.beam import Beam
from ramanscout.instruments.galvos import Position
from ramanscout.instruments.settings import RigSettings
from ramanscout.instruments.watchdog import Watchdog

IDLE_S = 5.0
_TICK_S = 0.2
_STEP_S = 30.0
"""More than any step of the mirrors or the shutter may take, its settling included."""


class GuardedBeam:
    def __init__(self, settings: RigSettings, lease: str, on_notice: Callable[[str], None]) -> None:
        self._on_notice = on_notice
        self._trouble: str | None = None
        self._watched = True
        self._lock = threading.RLock()
        self._used_at = self._stuck_at = time.monotonic()
        self._allowance_s = _STEP_S
        # While a job outlasts the exposure that it overlaps, other threads may use the beam.
        self._overlap_lock = threading.Lock()
        self._overlapped: Future[Any] | None = None
        self._job_is_late = False
        self._closed = threading.Event()
        with ExitStack() as stack:
            self._watchdog = Watchdog(settings.model_dump(mode="json"), lease)
            stack.callback(self._watchdog.close)
            self._beam = Beam(settings, self._on_step)
            stack.callback(self._beam.close)
            keeper = threading.Thread(target=self._keep, name="beam keeper", daemon=True)
            keeper.start()
            stack.callback(keeper.join)
            stack.callback(self._closed.set)
            self._clean_up = stack.pop_all()

    @contextmanager
    def use(self, expected_s: float = 0.0) -> Iterator[Beam]:
        """Have the beam for a job whose longest wait between moves is ``expected_s``."""
        with self._lock:
            self._allowance_s = expected_s + _STEP_S
            self._stuck_at = time.monotonic() + self._allowance_s
            self._watchdog.arm(True)
            try:
                yield self._beam
            finally:
                self._used_at = time.monotonic()
                self._watchdog.arm(not self._beam.at_rest)
            self._tell_of_trouble()

    def run_during(self, job: Callable[[], object], exposure: Future[Any]) -> None:
        """Inside ``use``, run ``job``, yet shut the shutter as soon as ``exposure`` has ended."""

        def shut(ended: Future[Any]) -> None:
            with self._overlap_lock, suppress(InstrumentError):  # its owner tries again, and raises
                if self._overlapped is exposure and ended.exception() is None:
                    self._used_at, self._job_is_late = time.monotonic(), True
                    self._beam.shut()

        self._overlapped = exposure
        try:
            exposure.add_done_callback(shut)
            job()
        finally:
            with self._overlap_lock:
                self._overlapped, self._job_is_late = None, False

    def rest(self) -> None:
        with self.use() as beam:
            beam.rest()

    def close(self) -> None:
        try:
            self.rest()
        except InstrumentError as error:
            with suppress(InstrumentError):  # a lesser failure must not hide this one
                self._clean_up.close()
            raise InstrumentError(f"The beam may not be safe. {error}") from error
        finally:
            self._clean_up.close()

    def _tell_of_trouble(self) -> None:
        """Notices are given from the caller's thread only."""
        if self._watched and not self._watchdog.alive:
            self._watched = False
            self._trouble = "The watchdog has ended: if this scan is killed, block the laser."
        trouble, self._trouble = self._trouble, None
        if trouble is not None:
            self._on_notice(trouble)

    def _on_step(self, volts: Position) -> None:
        self._watchdog.record(volts)
        self._watchdog.beat()
        self._stuck_at = time.monotonic() + self._allowance_s

    def _keep(self) -> None:
        while not self._closed.wait(_TICK_S):
            if self._lock.acquire(blocking=False):
                try:
                    self._watchdog.beat()
                    self._rest_if_idle()
                finally:
                    self._lock.release()
                continue
            with self._overlap_lock:
                if self._job_is_late or time.monotonic() < self._stuck_at:
                    self._watchdog.beat()
                if self._job_is_late:
                    self._rest_if_idle()

    def _rest_if_idle(self) -> None:
        if self._beam.at_rest or time.monotonic() - self._used_at < IDLE_S:
            return
        try:
            self._beam.rest()
            self._watchdog.arm(False)
        except InstrumentError as error:
            self._used_at = time.monotonic()
            self._trouble = str(error)
