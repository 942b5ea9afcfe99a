"""seabreeze with one free-running spectrometer. The real openers would search the network."""

import time
from types import SimpleNamespace

import numpy as np

N_BANDS = 2068


class SeaBreezeError(Exception):
    pass


class Device:
    model, serial_number, max_intensity = "HDX", "HDX01234", 65535.0
    integration_time_micros_limits = (6000, 10_000_000)

    def __init__(self):
        self.is_open = False
        self.light = 1.0
        self._exposure_us = 100_000
        self._under_way = 0.0

    def wavelengths(self):
        return np.linspace(780, 1000, N_BANDS)

    def integration_time_micros(self, exposure_us):
        shortest, longest = self.integration_time_micros_limits
        if not (isinstance(exposure_us, int) and shortest <= exposure_us < longest):
            raise SeaBreezeError("integration time out of range")
        self._exposure_us = exposure_us

    def intensities(self, correct_dark_counts, correct_nonlinearity):
        """Gives the frame that began when the previous one was read."""
        assert correct_dark_counts is correct_nonlinearity is False
        time.sleep(self._exposure_us / 1e6)
        counts, self._under_way = self._under_way, self.light * self._exposure_us / 100
        return np.full(N_BANDS, counts)

    def close(self):
        self.is_open = False


def modules(device):
    backends = []

    def open_device(serial=device.serial_number):
        assert backends[-1] == "pyseabreeze"
        if device.is_open or serial != device.serial_number:
            raise SeaBreezeError("No unopened device found.")
        device.is_open = True
        return device

    opener = SimpleNamespace(from_serial_number=open_device, from_first_available=open_device)
    return {
        "seabreeze": SimpleNamespace(use=backends.append),
        "seabreeze.spectrometers": SimpleNamespace(
            Spectrometer=opener, SeaBreezeError=SeaBreezeError
        ),
    }
