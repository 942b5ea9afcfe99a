"""Finding a driver by name, among our own and those that other packages offer."""

from __future__ import annotations

import inspect
from importlib import metadata
from typing import Callable

from ramanscout_server.detector import Detector, DetectorError

GROUP = "ramanscout.detectors"

_OWN = {
    "lightfield": "ramanscout_server.detectors.lightfield:LightField",
    "ocean": "ramanscout_server.detectors.ocean:Ocean",
    "simulated": "ramanscout_server.detectors.simulated:Simulated",
    "winspec": "ramanscout_server.detectors.winspec:WinSpec",
}


def drivers() -> dict[str, metadata.EntryPoint]:
    # entry_points() changed its signature after Python 3.8; distributions() did not.
    found = {
        point.name.lower(): point
        for package in metadata.distributions()
        for point in package.entry_points
        if point.group == GROUP
    }
    found.update({name: metadata.EntryPoint(name, value, GROUP) for name, value in _OWN.items()})
    return found


def opener(name: str, options: dict[str, str]) -> Callable[[], Detector]:
    """Give what opens the detector, to be called on the thread that will use it."""
    known = drivers()
    if name.lower() not in known:
        raise DetectorError(
            f"There is no detector {name!r}. Choose from {', '.join(sorted(known))}."
        )

    def open_detector() -> Detector:
        try:
            driver = known[name.lower()].load()
            _check_options(name, driver, options)
            return driver(**options)
        except ImportError as error:
            raise DetectorError(
                f"The {name} driver lacks a library ({error}). WinSpec needs pywin32 and "
                "LightField pythonnet, both on Windows; Ocean needs seabreeze[pyseabreeze]."
            ) from error

    return open_detector


def _check_options(name: str, driver: Callable[..., Detector], options: dict[str, str]) -> None:
    signature = inspect.signature(driver)
    try:
        signature.bind(**options)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "none"
        raise DetectorError(f"Wrong --option for {name} ({error}). It takes: {takes}.") from None
