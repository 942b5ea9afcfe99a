"""The transmission photodiode, read point by point or along a clocked sweep."""

import math

import nidaqmx
import numpy as np
from nidaqmx.constants import AcquisitionType
from nidaqmx.stream_readers import AnalogSingleChannelReader
from numpy.typing import NDArray

from ramanscout.instruments.daq import TIMEOUT_S, Daq, daq_errors
from ramanscout.instruments.galvos import Galvos, Position
from ramanscout.instruments.settings import GalvoSettings, PhotodiodeSettings

_SWEEP_S = 2.0
"""Sweeps are short, since Ctrl-C is heard only between them."""
_CLOCK_MARGIN = 1.1
"""A DAQ rounds its rate up to what its timebase can divide."""


class Photodiode:
    def __init__(self, daq: Daq, settings: PhotodiodeSettings, mirrors: GalvoSettings) -> None:
        self._daq = daq
        self._settings = settings
        self._mirrors = mirrors
        self._task = daq.task("photodiode", self._add_channel)

    def read_at(self, galvos: Galvos, volts: NDArray[np.float64]) -> NDArray[np.float64]:
        """Mean voltage with the mirrors at each of ``volts`` [n, 2]."""
        self._mirrors.check(volts)
        rate_hz = self._settings.clock_hz
        if rate_hz is None or len(volts) == 1:
            return np.array([self._step_and_read(galvos, (x, y)) for x, y in volts.tolist()])
        # Reading k is taken as step k is made, so the first at a pixel is never settled.
        n_dwell = 1 + math.ceil(self._mirrors.settle_s * rate_hz) + self._settings.n_samples
        step_v = galvos.sample_step_v(rate_hz * _CLOCK_MARGIN)
        sweep_numbers = _last_samples(volts, step_v, n_dwell) // (_SWEEP_S * rate_hz)
        parts = np.split(volts, 1 + np.flatnonzero(np.diff(sweep_numbers)))
        waveforms = (_waveform(part, step_v, n_dwell) for part in parts)
        return np.concatenate([self._sweep(galvos, *it, rate_hz) for it in waveforms])

    def close(self) -> None:
        with daq_errors("release the photodiode"):
            self._task.close()

    def _step_and_read(self, galvos: Galvos, position: Position) -> float:
        galvos.move(position)
        with daq_errors("read the photodiode"):
            return float(_read(self._task, self._settings.n_samples, TIMEOUT_S).mean())

    def _sweep(
        self, galvos: Galvos, waveform: NDArray[np.float64], ends: NDArray[np.int64], rate_hz: float
    ) -> NDArray[np.float64]:
        """Run mirrors and input on one clock, and average the samples up to each of ``ends``."""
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
        return samples[ends[:, None] - np.arange(self._settings.n_samples)].mean(axis=1)

    def _add_channel(self, task: nidaqmx.Task) -> None:
        range_v = self._settings.range_v
        task.ai_channels.add_ai_voltage_chan(
            self._settings.channel, min_val=-range_v, max_val=range_v
        )


def _read(task: nidaqmx.Task, n_samples: int, timeout_s: float) -> NDArray[np.float64]:
    reader = AnalogSingleChannelReader(task.in_stream)
    reader.verify_array_shape = False
    samples = np.empty(n_samples)
    reader.read_many_sample(samples, n_samples, timeout=timeout_s)
    return samples


def _last_samples(volts: NDArray[np.float64], step_v: float, n_dwell: int) -> NDArray[np.int64]:
    """The sample at which the dwell on each pixel ends."""
    distances_v = np.abs(np.diff(volts, axis=0, prepend=volts[:1])).max(axis=1)
    n_ramp = np.maximum(np.ceil(distances_v / step_v).astype(np.int64), 1)
    return np.cumsum(n_ramp + n_dwell - 1) - 1


def _waveform(
    volts: NDArray[np.float64], step_v: float, n_dwell: int
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Ramp from pixel to pixel and dwell on each. Also give each pixel's last sample."""
    ends = _last_samples(volts, step_v, n_dwell)
    knots = np.column_stack([ends - n_dwell + 1, ends]).ravel()
    ticks = np.arange(ends[-1] + 1)
    waveform = np.column_stack([np.interp(ticks, knots, axis.repeat(2)) for axis in volts.T])
    return waveform, ends
