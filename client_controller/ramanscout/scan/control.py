"""Watching and steering a running scan from another thread."""

import queue
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.scan.events import Progress, StopReason


@dataclass(frozen=True)
class Snapshot:
    """A scan at one moment. Its arrays are copies that the scan never touches again."""

    path: Path
    """The scan file, which ``open_scan`` reads while the scan runs."""
    class_names: tuple[str, ...]
    pixel_size_um: tuple[float, float]
    """Step between rows, and between columns."""
    progress: Progress
    reconstruction: NDArray[np.integer]
    uncertainty: NDArray[np.floating]
    measured: NDArray[np.bool_]
    axis: NDArray[np.float64]
    axis_unit: str
    spectrum: NDArray[np.floating] | None
    """Raw counts of the latest point."""
    pixel: tuple[int, int] | None
    label: int | None
    notices: tuple[str, ...]
    paused: bool
    reason: StopReason | None
    """None while the scan runs."""


class ScanControl:
    """Requests to a scan, which it heeds between points. Safe from any thread or signal handler.

    Snapshots are made only while someone asks for them, so an unwatched scan pays nothing.
    """

    def __init__(self) -> None:
        self.paused = False
        self.stop_reason: StopReason | None = None
        self.snapshot_wanted = True
        self.regions: queue.SimpleQueue[NDArray[np.bool_] | None] = queue.SimpleQueue()
        self._snapshot: Snapshot | None = None

    def pause(self) -> None:
        """Finish the points under way, then wait with the shutter closed."""
        self.paused = True

    def go_on(self) -> None:
        self.paused = False

    def stop(self) -> None:
        """Finish the points under way, then end the scan. It can be resumed."""
        self.stop_reason = self.stop_reason or StopReason.STOPPED

    def interrupt(self) -> None:
        """For a signal handler, in case the KeyboardInterrupt that it raises gets lost."""
        self.stop_reason = StopReason.INTERRUPTED

    def refine(self, region: NDArray[np.bool_] | None) -> None:
        """Measure only in ``region`` until it is full. None returns to the whole field."""
        if region is not None:
            region = np.array(region, dtype=bool)
            if self._snapshot is None or region.shape != self._snapshot.measured.shape:
                raise InputError("A region to refine must be an image on the scan's own grid.")
        self.regions.put(region)

    def snapshot(self) -> Snapshot | None:
        """The latest snapshot, or None before the first. Asking also orders a fresh one."""
        self.snapshot_wanted = True
        return self._snapshot

    def publish(self, snapshot: Snapshot) -> None:
        """For the scan's own use."""
        self.snapshot_wanted = False
        self._snapshot = snapshot
