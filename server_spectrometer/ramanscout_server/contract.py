"""The test that every driver must pass, on its instrument or against a stand-in."""

from __future__ import annotations

import threading
import time
from typing import Callable

import numpy as np

from ramanscout_server.detector import Aborted, Detector, DetectorError, DetectorInfo

_IMPOSSIBLE_GRATING = 99


class ContractError(DetectorError):
    """A driver broke the contract. The message says how."""


def check_detector(open_detector: Callable[[], Detector], exposure_s: float = 0.02) -> DetectorInfo:
    """Open the detector, take a few short exposures, abort some, close it and open it again."""
    detector = open_detector()
    try:
        info = detector.describe()
        _check_description(info)
        exposure_s = min(max(exposure_s, info.min_exposure_s), info.max_exposure_s)
        _check_configure(detector, info)
        _check_frames(detector, info, exposure_s)
        _check_abort(detector, info, exposure_s)
        _check_frames(detector, info, exposure_s)
    finally:
        detector.close()
    open_detector().close()
    return info


def _require(holds: object, duty: str) -> None:
    if not holds:
        raise ContractError(f"The driver must {duty}.")


def _check_description(info: DetectorInfo) -> None:
    _require(info.name, "give a name")
    _require(info.axis_unit in ("nm", "cm-1", "pixel"), "give its axis in nm, cm-1 or pixel")
    _require(info.axis.ndim == 1 and len(info.axis) > 1, "give an axis with a value for each band")
    steps = np.diff(info.axis)
    _require((steps > 0).all() or (steps < 0).all(), "give an axis that only rises or only falls")
    _require(0 < info.min_exposure_s <= info.max_exposure_s, "give a positive range of exposures")
    _require(all(isinstance(it, str) for it in info.details.values()), "give details as text")


def _check_configure(detector: Detector, info: DetectorInfo) -> None:
    detector.configure(None, None)
    _require(np.array_equal(detector.describe().axis, info.axis), "change nothing unless asked to")
    try:
        detector.configure(_IMPOSSIBLE_GRATING, None)
    except DetectorError:
        return
    _require(False, "refuse a grating that it lacks, by DetectorError")


def _check_frames(detector: Detector, info: DetectorInfo, exposure_s: float) -> None:
    kept = []
    for n_frames in (1, 3, 3):
        started = time.perf_counter()
        frames = detector.acquire(exposure_s, n_frames, threading.Event())
        took_s = time.perf_counter() - started
        _require(frames.shape == (n_frames, len(info.axis)), "give counts as [n_frames, n_bands]")
        _require(frames.dtype.kind in "uif" and np.isfinite(frames).all(), "give finite numbers")
        _require(took_s > 0.5 * n_frames * exposure_s, "expose anew, not hand over old frames")
        kept.append((frames, frames.copy()))
    _require(all(np.array_equal(*pair) for pair in kept), "not reuse the arrays that it gave")


def _check_abort(detector: Detector, info: DetectorInfo, exposure_s: float) -> None:
    stop = threading.Event()
    frame_s = min(max(exposure_s, 0.1), info.max_exposure_s)
    timer = threading.Timer(frame_s, stop.set)
    timer.start()
    try:
        detector.acquire(frame_s, 50, stop)
    except Aborted:
        return
    finally:
        timer.cancel()
    _require(False, "raise Aborted once stop is set")
