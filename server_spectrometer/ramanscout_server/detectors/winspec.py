"""WinSpec32 and its Acton spectrograph, over COM. Not yet run on a real instrument."""

from __future__ import annotations

import itertools
import math
import re
import shutil
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

import numpy as np
from numpy.typing import NDArray

from ramanscout_server.detector import Aborted, DetectorError, DetectorInfo
from ramanscout_server.detectors.winspec_com import WinX, first

POLL_S = 0.002
READ_BACK_S = 2.0
LATE_S = 30.0
READOUT_S = 1.0
PROBE_EXPOSURE_S = 0.01
CENTRE_TOLERANCE_NM = 0.1

_SPE = 1
_SPE_TYPE_OFFSET, _SPE_UINT16 = 108, 3
_NORMAL_SHUTTER = _FREE_RUN = 1
_FULL_SCALE = 65535


class WinSpec:
    """Bins the chip's ``rows`` ("40-60", from 1; by default all) into one spectrum."""

    def __init__(self, rows: str | None = None) -> None:
        self._winx = winx = WinX()
        self._experiment = experiment = winx.dispatch("ExpSetup")
        for name, value in (
            ("EXP_AUTOSAVE", 0),
            ("EXP_OVERWRITECONFIRM", 0),
            ("EXP_ACCUMS", 1),
            ("EXP_SHUTTER_CONTROL", _NORMAL_SHUTTER),
            ("EXP_TIMING_MODE", _FREE_RUN),
        ):
            winx.set(experiment, name, value)
        self._n_bands = int(winx.get(experiment, "EXP_XDIMDET"))
        self._rows = _parse_rows(rows, int(winx.get(experiment, "EXP_YDIMDET")))
        self._bin()
        self._folder = Path(tempfile.mkdtemp(prefix="ramanscout-"))
        self._file_numbers = itertools.count()
        self._axis_nm: NDArray[np.float64] | None = None
        self._probed_at: tuple[int, float] | None = None
        self._overhead_s = 0.0
        self._unsigned = False

    def describe(self) -> DetectorInfo:
        position = self._position()
        if position != self._probed_at:
            self._probe()
            self._probed_at = position
        calibrated = self._axis_nm is not None
        return DetectorInfo(
            name="WinSpec32",
            axis=np.arange(float(self._n_bands)) if self._axis_nm is None else self._axis_nm,
            axis_unit="nm" if calibrated else "pixel",
            saturation=_FULL_SCALE,
            temperature_c=float(self._winx.get(self._experiment, "EXP_ACTUAL_TEMP")),
            temperature_locked=self._winx.get(self._experiment, "EXP_TEMP_STATUS") == 1,
            overhead_s=self._overhead_s,
            details={
                "grating": str(position[0]),
                "centre_nm": f"{position[1]:g}",
                "rows": "{}-{}".format(*self._rows),
            },
        )

    def configure(self, grating: int | None, centre_nm: float | None) -> None:
        if grating is not None:
            self._move("GRATING", grating, tolerance=0)
        if centre_nm is not None:
            self._move("POSITION", centre_nm, CENTRE_TOLERANCE_NM)

    def acquire(
        self, exposure_s: float, n_frames: int, stop: threading.Event
    ) -> NDArray[np.float64]:
        with self._document(exposure_s, n_frames, stop) as document:
            n_stored = int(self._winx.get(document, "DM_NUMFRAMES"))
            if n_stored != n_frames:
                raise DetectorError(
                    f"WinSpec stored {n_stored} of {n_frames} frames. Was it stopped by hand?"
                )
            frames = np.array([self._winx.frame(document, 1 + it) for it in range(n_frames)])
        if frames.shape[1:] != (1, self._n_bands):
            raise DetectorError(
                f"WinSpec gave {frames.shape[1]} x {frames.shape[2]} pixels rather than one "
                "spectrum. Its region was changed by hand: restart ramanscout-server."
            )
        # COM may deliver unsigned 16-bit counts as signed ones. Other types can be truly negative.
        return frames[:, 0] % 2**16 if self._unsigned else frames[:, 0]

    def close(self) -> None:
        del self._experiment  # COM objects must go before COM does
        self._winx.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _bin(self) -> None:
        top, bottom = self._rows
        region = self._winx.dispatch("ROIRect")
        region.Set(top, 1, bottom, self._n_bands, 1, bottom - top + 1)
        self._experiment.ClearROIs()
        self._experiment.SetROI(region)
        self._winx.set(self._experiment, "EXP_USEROI", 1)

    def _spectrograph(self) -> Any:
        return self._winx.dispatch("SpectroObjMgr").Current

    def _position(self) -> tuple[int, float]:
        """Grating and centre, as WinSpec remembers them; zeros if it controls no spectrograph."""
        spectrograph = self._spectrograph()
        if spectrograph is None:
            return 0, 0.0
        return (
            int(self._winx.recall(spectrograph, "SPT_CUR_GRATING")),
            float(self._winx.recall(spectrograph, "SPT_CUR_POSITION")),
        )

    def _move(self, part: str, value: float, tolerance: float) -> None:
        """Sources disagree on which status means success, so only reading back counts."""
        spectrograph = self._spectrograph()
        if spectrograph is None:
            raise DetectorError("WinSpec controls no spectrograph. Define it in WinSpec first.")
        before = self._winx.recall(spectrograph, f"SPT_CUR_{part}")
        if abs(before - value) <= tolerance:
            return  # a grating never returns to quite the same place, so spare the calibration
        self._winx.try_set(spectrograph, f"SPT_NEW_{part}", value)
        spectrograph.Move()
        after = self._winx.recall(spectrograph, f"SPT_CUR_{part}")
        if abs(after - value) > tolerance:
            self._winx.try_set(spectrograph, f"SPT_NEW_{part}", after)
            raise DetectorError(
                f"The spectrograph's {part.lower()} is {after:g}, not the {value:g} asked for. "
                "Check that it is switched on, and grating and centre_nm in the plan."
            )

    def _probe(self) -> None:
        """Only a document knows the wavelengths, so take one short frame."""
        started = time.perf_counter()
        with self._document(PROBE_EXPOSURE_S, 1, threading.Event()) as document:
            self._overhead_s = max(time.perf_counter() - started - PROBE_EXPOSURE_S, 0.0)
            # Lambda is slow, but the calibration's polynomial can stray from it by 0.3 nm.
            calibration = document.GetCalibration()
            axis = np.array([first(calibration.Lambda(1 + it)) for it in range(self._n_bands)])
        steps = np.diff(axis)
        uncalibrated = np.allclose(steps, 1) or not ((steps > 0).all() or (steps < 0).all())
        self._axis_nm = None if uncalibrated else axis.astype(float)

    @contextmanager
    def _document(self, exposure_s: float, n_frames: int, stop: threading.Event) -> Iterator[Any]:
        """Acquire into a new document, and dispose of it afterwards."""
        self._set_exposure(exposure_s)
        self._winx.set(self._experiment, "EXP_SEQUENTS", n_frames)
        document = self._winx.dispatch("DocFile")
        result = self._experiment.Start(document)
        if not first(result):
            raise DetectorError(
                "WinSpec would not start. Stop any acquisition and close any dialog in its window."
            )
        if isinstance(result, tuple):
            document = result[1]
        try:
            self._wait(n_frames * (exposure_s + READOUT_S) + LATE_S, stop)
            yield document
        finally:
            self._dispose(document)

    def _set_exposure(self, exposure_s: float) -> None:
        """The new value has been seen to take effect late."""
        deadline = time.monotonic() + READ_BACK_S
        self._winx.set(self._experiment, "EXP_EXPOSURE", exposure_s)
        while True:
            actual_s = self._winx.get(self._experiment, "EXP_EXPOSURE")
            if math.isclose(actual_s, exposure_s, rel_tol=0.01):
                return
            if time.monotonic() > deadline:
                raise DetectorError(
                    f"WinSpec exposes for {actual_s:g} s when asked for {exposure_s:g} s. "
                    "Choose an exposure that the camera allows."
                )
            time.sleep(POLL_S)

    def _wait(self, limit_s: float, stop: threading.Event) -> None:
        """WaitForExperiment would be deaf to an abort, and EXP_RUNNING_EXPERIMENT can stick."""
        deadline = time.monotonic() + limit_s
        try:
            while self._winx.get(self._experiment, "EXP_RUNNING"):
                if stop.wait(POLL_S):
                    raise Aborted
                if time.monotonic() > deadline:
                    raise DetectorError(
                        f"WinSpec was still acquiring after {limit_s:.0f} s. Check the camera's "
                        "controller and cable, then restart WinSpec."
                    )
        except BaseException:
            self._experiment.Stop()
            raise

    def _dispose(self, document: Any) -> None:
        """Closing unsaved data opens a dialog that blocks; such a document is left open instead."""
        path = self._folder / f"{next(self._file_numbers)}.spe"
        if not first(document.SaveAs(str(path), _SPE)):
            raise DetectorError(f"WinSpec cannot save to {self._folder}. Is that disk full?")
        document.Close()
        with path.open("rb") as file:
            file.seek(_SPE_TYPE_OFFSET)
            self._unsigned = int.from_bytes(file.read(2), "little") == _SPE_UINT16
        path.unlink()


def _parse_rows(text: str | None, n_rows: int) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)-(\d+)", text or f"1-{n_rows}")
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= n_rows:
        raise DetectorError(f"Write rows as FIRST-LAST, within 1-{n_rows}, not as {text!r}.")
    return int(match[1]), int(match[2])
