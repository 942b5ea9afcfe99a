"""Ocean spectrometers, through seabreeze. Not yet run on a real instrument."""

from __future__ import annotations

import threading

import numpy as np
from numpy.typing import NDArray

from ramanscout_server.detector import Aborted, DetectorError, DetectorInfo, refuse_spectrograph


class Ocean:
    """``serial`` chooses among several; without it the first one found is used."""

    def __init__(self, serial: str | None = None) -> None:
        import seabreeze

        seabreeze.use("pyseabreeze")  # must come before the next import
        from seabreeze.spectrometers import SeaBreezeError, Spectrometer

        try:
            self._device = (
                Spectrometer.from_serial_number(serial)
                if serial
                else Spectrometer.from_first_available()
            )
        except SeaBreezeError as error:
            raise DetectorError(
                f"Cannot open the Ocean spectrometer ({error}). Check its cable and serial "
                "number, close OceanView, and run seabreeze_os_setup once."
            ) from error
        self._exposure_us: int | None = None

    def describe(self) -> DetectorInfo:
        device = self._device
        shortest_us, longest_us = device.integration_time_micros_limits
        return DetectorInfo(
            name=f"Ocean {device.model}",
            axis=np.asarray(device.wavelengths(), dtype=float),
            axis_unit="nm",
            saturation=float(device.max_intensity),
            min_exposure_s=shortest_us / 1e6,
            max_exposure_s=(longest_us - 1) / 1e6,  # seabreeze refuses the limit itself
            details={"serial": str(device.serial_number)},
        )

    def configure(self, grating: int | None, centre_nm: float | None) -> None:
        refuse_spectrograph("An Ocean spectrometer", grating, centre_nm)

    def acquire(
        self, exposure_s: float, n_frames: int, stop: threading.Event
    ) -> NDArray[np.float64]:
        exposure_us = round(exposure_s * 1e6)
        if exposure_us != self._exposure_us:
            self._device.integration_time_micros(exposure_us)
            self._exposure_us = exposure_us
        # The device runs freely, so its first frame holds light from before the beam moved.
        frames = [self._read(stop) for _ in range(1 + n_frames)]
        return np.array(frames[1:], dtype=float)

    def close(self) -> None:
        self._device.close()

    def _read(self, stop: threading.Event) -> NDArray[np.float64]:
        if stop.is_set():  # a read itself cannot be interrupted
            raise Aborted
        return self._device.intensities(correct_dark_counts=False, correct_nonlinearity=False)
