"""Where the laser goes and whether it shines: the mirrors and the shutter together."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from ramanscout.instruments.daq import Daq
from ramanscout.instruments.galvos import Galvos, Position
from ramanscout.instruments.photodiode import Photodiode
from ramanscout.instruments.settings import RigSettings
from ramanscout.instruments.shutter import Shutter


class Beam:
    """Opens the DAQ's devices. ``on_step`` and ``last_v`` are as for ``Galvos``."""

    def __init__(
        self,
        settings: RigSettings,
        on_step: Callable[[Position], None] = lambda _: None,
        last_v: Position | None = None,
    ) -> None:
        self.shutter: Shutter | None = None
        self.photodiode: Photodiode | None = None
        with ExitStack() as stack:
            daq = stack.enter_context(closing(Daq(settings.galvos.daq_address)))
            if settings.shutter is not None:
                self.shutter = stack.enter_context(closing(Shutter(daq, settings.shutter)))
            self.galvos = Galvos(daq, settings.galvos, on_step, last_v)
            stack.callback(self.galvos.close)
            if settings.photodiode is not None:
                self.photodiode = Photodiode(daq, settings.photodiode, settings.galvos)
                stack.callback(self.photodiode.close)
            self._devices = stack.pop_all()

    @property
    def at_rest(self) -> bool:
        return self.galvos.parked and not (self.shutter and self.shutter.may_be_open)

    @contextmanager
    def lit(self) -> Iterator[None]:
        """Keep the shutter open for just this block."""
        try:
            if self.shutter is not None:
                self.shutter.open()
            yield
        finally:
            self.shut()

    def shut(self) -> None:
        if self.shutter is not None:
            self.shutter.shut()

    def rest(self) -> None:
        """Close the shutter and park. The beam leaves the specimen even if the shutter fails."""
        try:
            self.shut()
        finally:
            self.galvos.park()

    def close(self) -> None:
        """Let go of the devices as they are."""
        self._devices.close()
