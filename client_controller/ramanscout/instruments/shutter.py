"""The laser's shutter, on a digital line."""

import time

import nidaqmx
from nidaqmx.stream_writers import DigitalSingleChannelWriter

from ramanscout.instruments.daq import TIMEOUT_S, Daq, daq_errors
from ramanscout.instruments.settings import ShutterSettings


class Shutter:
    """Starts by closing, whatever an earlier program left."""

    def __init__(self, daq: Daq, settings: ShutterSettings) -> None:
        def prepare(task: nidaqmx.Task) -> None:
            task.do_channels.add_do_chan(settings.line)
            task.write(not settings.open_when_high, auto_start=True)
            task.start()

        self._settings = settings
        self._task = daq.task("shutter", prepare)
        self._writer = DigitalSingleChannelWriter(self._task.out_stream, auto_start=False)
        self._writer.verify_array_shape = False
        self.may_be_open = False

    def open(self) -> None:
        self.may_be_open = True
        self._write(self._settings.open_when_high, "open the shutter")

    def shut(self) -> None:
        if self.may_be_open:
            self._write(not self._settings.open_when_high, "close the shutter, which MAY BE OPEN")
            self.may_be_open = False

    def close(self) -> None:
        """Let go of the line, which keeps its level."""
        with daq_errors("release the shutter"):
            self._task.close()

    def _write(self, level: bool, doing: str) -> None:
        with daq_errors(doing):
            self._writer.write_one_sample_one_line(level, timeout=TIMEOUT_S)
        if self._settings.delay_s:
            time.sleep(self._settings.delay_s)
