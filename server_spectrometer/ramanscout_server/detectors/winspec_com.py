"""WinSpec32's automation objects, with pywin32's habits smoothed over."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout_server.detector import DetectorError


def first(result: Any) -> Any:
    """Wrappers give a result either bare, or at the head of a tuple of output arguments."""
    return result[0] if isinstance(result, tuple) else result


class WinX:
    """Belongs to the thread that makes it, as do all objects that it gives."""

    def __init__(self) -> None:
        import pythoncom
        from win32com import client

        pythoncom.CoInitialize()
        self._pythoncom, self._client = pythoncom, client

    def dispatch(self, name: str) -> Any:
        """Make an object. This launches WinSpec if need be, and loads its constants."""
        try:
            return self._client.gencache.EnsureDispatch(f"WinX32.{name}")
        except self._pythoncom.com_error as error:
            raise DetectorError(
                f"Cannot reach WinSpec32 ({error}). Start it once as administrator, and run "
                "the server as the same user, in the desktop session, not as a service."
            ) from error

    def get(self, owner: Any, name: str) -> Any:
        result = owner.GetParam(getattr(self._client.constants, name))
        if isinstance(result, tuple) and result[1]:
            raise DetectorError(
                f"WinSpec cannot report {name} (status {result[1]}). Check that the camera's "
                "controller is on, and WinSpec's hardware setup."
            )
        return first(result)

    def recall(self, owner: Any, name: str) -> Any:
        """Read a parameter of the spectrograph, whose statuses cannot be trusted."""
        return first(owner.GetParam(getattr(self._client.constants, name)))

    def try_set(self, owner: Any, name: str, value: float) -> Any:
        return first(owner.SetParam(getattr(self._client.constants, name), value))

    def set(self, owner: Any, name: str, value: float) -> None:
        status = self.try_set(owner, name, value)
        if status:
            raise DetectorError(
                f"WinSpec refused {name} = {value:g} (status {status}). Stop any acquisition "
                "that is running in its window, and check that the camera allows this value."
            )

    def frame(self, document: Any, number: int) -> NDArray[np.float64]:
        """Frame ``number``, from 1, as [rows, columns]. WinSpec indexes it [x][y]."""
        return np.array(document.GetFrame(number, ctypes.c_float()), dtype=float, ndmin=2).T

    def close(self) -> None:
        self._pythoncom.CoUninitialize()
