"""The transmission photodiode, read point by point or along a clocked sweep."""

import math

import nidaqmx
import numpy as np
from nidaqmx.constants import AcquisitionType
from nidaqmx.stream_readers import AnalogSingleChannelReader
from numpy.typing import NDArray

from ramanscout.instruments.daq import TIMEOUT_S, Daq, daq_errors
from ramanscout.instruments.galvos import Galvos
from ramanscout.instruments.settings import GalvoSettings, PhotodiodeSettings

_CLOCK_MARGIN = 1.1
"""A DAQ rounds its rate up to what its timebase can divide."""


class Photodiode:
    def __init__(self, daq: Daq, settings: PhotodiodeSettings, mirrors: GalvoSettings) -> None:
        self._daq = daq
        self.settings = settings
        self._mirrors = mirrors
        self._task = daq.task("photodiode", self._add_channel)

    def read(self) -> float:
        """Mean voltage, now."""
        with daq_errors("read the photodiode"):
            return float(_read(self._task, self.settings.n_samples, TIMEOUT_S).mean())

    def samples_per_pixel(self, rate_hz: float) -> int:
        """Reading k is taken as step k is made, so the first at a pixel is never settled."""
        return 1 + math.ceil(self._mirrors.settle_s * rate_hz) + self.settings.n_samples

    def sweep(
        self, galvos: Galvos, volts: NDArray[np.float64], rate_hz: float
    ) -> NDArray[np.float64]:
        """Mean voltage at each of ``volts`` [n, 2], with mirrors and input on one clock."""
        step_v = galvos.sample_step_v(rate_hz * _CLOCK_MARGIN)
        waveform, ends = _waveform(volts, step_v, self.samples_per_pixel(rate_hz))
        timeout_s = TIMEOUT_S + len(waveform) / rate_hz
        clock = f"/{self._mirrors.x_channel.lstrip('/').partition('/')[0]}/ao/SampleClock"

        def prepare(task: nidaqmx.Task) -> None:
            self._add_channel(task)
            task.timing.cfg_samp_clk_timing(
                rate_hz, clock, sample_mode=AcquisitionType.FINITE, samps_per_chan=len(waveform)
            )
            task.start()

        with galvos.clocked(waveform, rate_hz) as output, self._daq.task("sweep", prepare) as task:
            output.start()
            samples = _read(task, len(waveform), timeout_s)
            output.wait_until_done(timeout_s)
        return samples[ends[:, None] - np.arange(self.settings.n_samples)].mean(axis=1)

    def close(self) -> None:
        with daq_errors("release the photodiode"):
            self._task.close()

    def _add_channel(self, task: nidaqmx.Task) -> None:
        range_v = self.settings.range_v
        task.ai_channels.add_ai_voltage_chan(
            self.settings.channel, min_val=-range_v, max_val=range_v
        )


def _read(task: nidaqmx.Task, n_samples: int, timeout_s: float) -> NDArray[np.float64]:
    reader = AnalogSingleChannelReader(task.in_stream)
    reader.verify_array_shape = False
    samples = np.empty(n_samples)
    reader.read_many_sample(samples, n_samples, timeout=timeout_s)
    return samples


def _waveform(
    volts: NDArray[np.float64], step_v: float, n_dwell: int
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Ramp from pixel to pixel and dwell on each. Also give each pixel's last sample."""
    distances_v = np.abs(np.diff(volts, axis=0, prepend=volts[:1])).max(axis=1)
    n_ramp = np.maximum(np.ceil(distances_v / step_v).astype(np.int64), 1)
    ends = np.cumsum(n_ramp + n_dwell - 1) - 1
    knots = np.column_stack([ends - n_dwell + 1, ends]).ravel()
    ticks = np.arange(ends[-1] + 1)
    waveform = np.column_stack([np.interp(ticks, knots, axis.repeat(2)) for axis in volts.T])
    return waveform, ends
