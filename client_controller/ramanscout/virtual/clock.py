"""The virtual microscope's time."""

import threading
import time


class VirtualClock:
    """Adds up the time that things would take, without sleeping."""

    def __init__(self) -> None:
        self._now_s = 0.0
        self._lock = threading.Lock()

    def now_s(self) -> float:
        return self._now_s

    def spend(self, duration_s: float, stop: threading.Event | None = None) -> None:
        with self._lock:
            self._now_s += duration_s


class RealClock:
    def __init__(self) -> None:
        self._zero_s = time.perf_counter()

    def now_s(self) -> float:
        return time.perf_counter() - self._zero_s

    def spend(self, duration_s: float, stop: threading.Event | None = None) -> None:
        (stop or threading.Event()).wait(duration_s)


Clock = VirtualClock | RealClock
