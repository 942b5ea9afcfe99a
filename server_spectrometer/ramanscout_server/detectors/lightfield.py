"""LightField, through pythonnet. Not yet run on a real instrument."""

from __future__ import annotations

import importlib
import math
import os
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ramanscout_server.detector import Aborted, DetectorError, DetectorInfo

POLL_S = 0.02
READY_S = 60.0
LATE_S = 30.0
READOUT_S = 1.0
CENTRE_TOLERANCE_NM = 0.1

_ASSEMBLIES = ("LightFieldViewV5", "LightField.AutomationV5", "LightFieldAddInSupportServices")


def _load_assemblies() -> None:
    import clr

    root = os.environ.get("LIGHTFIELD_ROOT")
    if not root:
        raise DetectorError("LIGHTFIELD_ROOT is not set. Install LightField, then log on again.")
    sys.path += [root, str(Path(root) / "AddInViews")]
    for name in _ASSEMBLIES:
        clr.AddReference(f"PrincetonInstruments.{name}")


class LightField:
    """Launches LightField, and loads the saved ``experiment`` if one is named.

    The experiment must read out one region as wide as the sensor, binned into one row.
    """

    def __init__(self, experiment: str | None = None) -> None:
        _load_assemblies()
        self._system = importlib.import_module("System")
        self._names = importlib.import_module("PrincetonInstruments.LightField.AddIns")
        generic = importlib.import_module("System.Collections.Generic")
        automation = importlib.import_module("PrincetonInstruments.LightField.Automation")
        self._automation = automation.Automation(True, generic.List[self._system.String]())
        self._experiment = self._automation.LightFieldApplication.Experiment
        try:
            if experiment is not None and not self._experiment.Load(experiment):
                raise DetectorError(f"LightField has no saved experiment {experiment!r}.")
            self._wait_until_ready()
            combined = self._names.ExperimentSettings.OnlineProcessingFrameCombinationFramesCombined
            if self._experiment.Exists(combined):
                self._experiment.SetValue(combined, self._system.Int64(1))
        except BaseException:
            self.close()
            raise

    def describe(self) -> DetectorInfo:
        camera, spectrograph = self._names.CameraSettings, self._names.SpectrometerSettings
        status = self._get(camera.SensorTemperatureStatus)
        details = {
            "grating": self._get(spectrograph.GratingSelected),
            "centre_nm": self._get(spectrograph.GratingCenterWavelength),
        }
        axis_nm = self._experiment.SystemColumnCalibration
        if axis_nm is None:
            raise DetectorError(
                "LightField has no wavelength calibration. Add the spectrograph to its experiment."
            )
        return DetectorInfo(
            name="LightField",
            axis=np.fromiter(axis_nm, dtype=float),
            axis_unit="nm",
            saturation=65535,
            temperature_c=self._get(camera.SensorTemperatureReading),
            temperature_locked=(
                None if status is None else status == self._names.SensorTemperatureStatus.Locked
            ),
            details={name: str(value) for name, value in details.items() if value is not None},
        )

    def configure(self, grating: int | None, centre_nm: float | None) -> None:
        spectrograph = self._names.SpectrometerSettings
        if grating is not None:
            self._select_grating(grating)
        if centre_nm is not None:
            self._set(spectrograph.GratingCenterWavelength, centre_nm, CENTRE_TOLERANCE_NM)
        self._wait_until_ready()

    def acquire(
        self, exposure_s: float, n_frames: int, stop: threading.Event
    ) -> NDArray[np.float64]:
        exposure_ms = 1000 * exposure_s
        self._set(
            self._names.CameraSettings.ShutterTimingExposureTime, exposure_ms, exposure_ms / 100
        )
        self._wait_until_ready()
        limit_s = n_frames * (exposure_s + READOUT_S) + LATE_S
        with _interrupting(self._experiment.Stop, stop, limit_s) as interrupted:
            dataset = self._experiment.Capture(self._system.Int32(n_frames))
        try:
            if stop.is_set():
                raise Aborted
            if dataset is None or interrupted.is_set():
                raise DetectorError("LightField gave no data. Look at its window for the reason.")
            return np.array([self._spectrum(dataset.GetFrame(0, it)) for it in range(n_frames)])
        finally:
            if dataset is not None:
                dataset.Dispose()

    def close(self) -> None:
        self._automation.Dispose()

    def _spectrum(self, frame: Any) -> NDArray[np.float64]:
        n_columns = len(self._experiment.SystemColumnCalibration)
        if (frame.Height, frame.Width) != (1, n_columns):
            raise DetectorError(
                f"LightField reads out {frame.Height} x {frame.Width} pixels. In its regions of "
                f"interest, bin the rows into one and keep all {n_columns} columns."
            )
        return np.fromiter(frame.GetData(), dtype=float)

    def _get(self, setting: str) -> Any:
        return self._experiment.GetValue(setting) if self._experiment.Exists(setting) else None

    def _set(self, setting: str, value: float, tolerance: float) -> None:
        """LightField may quietly take the nearest value that it allows, so read back."""

        def holds() -> bool:
            actual = self._get(setting)
            return actual is not None and math.isclose(actual, value, abs_tol=tolerance)

        if self._experiment.Exists(setting) and not holds():
            self._experiment.SetValue(setting, float(value))
        if not holds():
            raise DetectorError(
                f"LightField's {setting} is {self._get(setting)}, not the {value:g} asked for. "
                "Choose a value that the instrument allows."
            )

    def _select_grating(self, number: int) -> None:
        """LightField names gratings, as in "[500nm,1200][0][0]"; the plan counts them."""
        setting = self._names.SpectrometerSettings.GratingSelected
        exists = self._experiment.Exists(setting)
        gratings = list(self._experiment.GetCurrentCapabilities(setting)) if exists else []
        if number > len(gratings):
            listed = ", ".join(f"{1 + index} = {name}" for index, name in enumerate(gratings))
            raise DetectorError(
                f"There is no grating {number}. LightField has: {listed or 'none'}."
            )
        if self._get(setting) != gratings[number - 1]:
            self._experiment.SetValue(setting, gratings[number - 1])

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + READY_S
        while not self._experiment.IsReadyToRun or self._experiment.IsRunning:
            if time.monotonic() > deadline:
                raise DetectorError(
                    "LightField is not ready to run. Stop what is running, and mend the errors "
                    "that its window shows; --option experiment=NAME loads a saved setup."
                )
            time.sleep(POLL_S)


@contextmanager
def _interrupting(
    interrupt: Callable[[], None], stop: threading.Event, limit_s: float
) -> Iterator[threading.Event]:
    """Capture blocks its thread, so another one has to watch for an abort or the deadline."""
    finished, interrupted = threading.Event(), threading.Event()
    deadline = time.monotonic() + limit_s

    def watch() -> None:
        while not finished.wait(POLL_S):
            if stop.is_set() or time.monotonic() > deadline:
                interrupted.set()
                interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield interrupted
    finally:
        finished.set()
        watcher.join()
