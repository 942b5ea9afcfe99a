"""Watching and steering a running scan.

The page only ever asks, so the scan cannot wait for it, and does not notice when it closes.
"""

import threading
import time

import numpy as np

from ramanscout.errors import InputError
from ramanscout.formats.class_images import label_names
from ramanscout.mapping.cohort import MapFile
from ramanscout.scan.control import ScanControl, Snapshot
from ramanscout.view.actions import Action, action, actions_of
from ramanscout.view.labelling import Pixel
from ramanscout.view.pictures import Json, packed
from ramanscout.view.scan_status import scan_figures, scan_images
from ramanscout.view.workspace import Workspace

_PATIENCE_S = 2.0


class LiveScan:
    """All but steering is left to a ``Workspace`` on the scan's file."""

    def __init__(self, control: ScanControl) -> None:
        self._control, self._actions, self._lock = control, actions_of(self), threading.Lock()
        self._workspace: Workspace | None = None
        self._shown: Snapshot | None = None
        self._status: Json | None = None
        self._serial = 0
        self._estimates: list[tuple[float, ...]] = []
        self._region: np.ndarray | None = None
        self._asked_at, self._end_seen = -np.inf, threading.Event()

    def find_action(self, name: str) -> Action | None:
        # Only its next request shows that the page has the last status, so that we may close.
        if self._shown is not None and self._shown.reason:
            self._end_seen.set()
        if name in self._actions:
            return self._actions[name]
        path = self._started().path
        with self._lock:
            self._workspace = self._workspace or Workspace(MapFile(path))
        return self._workspace.actions.get(name)

    def let_page_see_the_end(self) -> None:
        if time.monotonic() - self._asked_at < _PATIENCE_S:
            self._end_seen.wait(_PATIENCE_S)

    @action
    def is_live(self) -> bool:
        return True

    @action
    def poll(self, serial: int = 0) -> Json:
        """The status, unless the page already has it as number ``serial``."""
        with self._lock:
            self._asked_at, snapshot = time.monotonic(), self._control.snapshot()
            if snapshot is not None and snapshot is not self._shown:
                self._shown, self._status = snapshot, self._describe(snapshot)
                self._serial += 1
            return {
                "serial": self._serial,
                "status": None if serial == self._serial else self._status,
                "paused": self._control.paused,
                "stopping": self._control.stop_reason is not None,
            }

    @action
    def pause(self) -> None:
        self._control.pause()

    @action
    def go_on(self) -> None:
        self._control.go_on()

    @action
    def stop(self) -> None:
        self._control.stop()

    @action
    def refine(self, pixels: list[Pixel]) -> None:
        """No pixels returns to the whole field."""
        region = np.zeros_like(self._started().measured)
        region.flat[[pixel for pixel in pixels if pixel < region.size]] = True
        with self._lock:
            self._region, self._shown = region if region.any() else None, None
            self._control.refine(self._region)

    def _started(self) -> Snapshot:
        if (snapshot := self._control.snapshot()) is None:
            raise InputError("The scan has not begun. Wait for its first point.")
        return snapshot

    def _describe(self, now: Snapshot) -> Json:
        progress, region = now.progress, self._region
        if progress.error and (not self._estimates or self._estimates[-1][1:] != progress.error):
            self._estimates.append((progress.n_measured, *progress.error))
        n_left = 0 if region is None else int(np.count_nonzero(region & ~now.measured))
        return (
            scan_figures(progress, self._estimates, ended=now.reason is not None)
            | scan_images(now.reconstruction, now.uncertainty, now.measured, now.class_names)
            | {
                "reason": now.reason,
                "complete": now.reason and now.reason.complete,
                "notices": now.notices,
                "path": now.path,
                "region": packed(region) if region is not None and n_left else None,
                "n_left_in_region": n_left,
                "latest": _latest(now),
            }
        )


def _latest(now: Snapshot) -> Json | None:
    if now.spectrum is None or now.pixel is None or now.label is None:
        return None
    return {
        "pixel": now.pixel[0] * now.measured.shape[1] + now.pixel[1],
        "raw": now.spectrum.tolist(),
        "class_name": label_names(now.class_names)[now.label] if now.class_names else None,
    }
