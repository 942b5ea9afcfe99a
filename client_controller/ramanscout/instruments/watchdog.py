"""A second process that makes the beam safe when the controller is killed or frozen.

It sleeps with only the standard library loaded, and learns the mirrors' position from a few
bytes of shared memory, so it costs the scan neither time nor much memory.
"""

import json
import mmap
import os
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ramanscout.errors import RamanScoutError
from ramanscout_shared.link import GRACE_S

if TYPE_CHECKING:
    from ramanscout.instruments.settings import RigSettings

# Offsets into the shared memory.
_POSITION = struct.Struct("dd")
_BEAT, _ARMED, _DISMISSED, _SIZE = range(_POSITION.size, _POSITION.size + 4)

_TICK_S = 0.25
_N_TRIES = 2

# Ctrl-C, or closing the terminal, must not end the watchdog along with the controller.
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}


class Watchdog:
    """The controller's end."""

    def __init__(self, settings: dict[str, Any], lease: str) -> None:
        handle, path = tempfile.mkstemp(prefix="ramanscout-watchdog-")
        with os.fdopen(handle, "r+b") as file:
            file.truncate(_SIZE)
            self._shared = mmap.mmap(file.fileno(), _SIZE)
        self.record(settings["galvos"]["park_v"])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            **_DETACHED,
        )
        orders = {"settings": settings, "lease": lease, "path": path, "pid": os.getpid()}
        assert self._process.stdin is not None
        self._pipe = self._process.stdin
        self._pipe.write(json.dumps(orders).encode() + b"\n")

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def record(self, volts: tuple[float, float]) -> None:
        _POSITION.pack_into(self._shared, 0, *volts)

    def arm(self, armed: bool) -> None:
        """A controller whose beam is at rest may be frozen for as long as it likes."""
        self._shared[_ARMED] = armed

    def beat(self) -> None:
        self._shared[_BEAT] = (self._shared[_BEAT] + 1) % 256

    def close(self) -> None:
        """If the beam is not at rest, the watchdog has its own try first."""
        self._shared[_DISMISSED] = not self._shared[_ARMED]
        self._shared.close()
        self._pipe.close()
        self._process.wait()


def _wait_for_end(shared: mmap.mmap, pid: int, patience_s: float) -> None:
    """Return once the controller is gone. A frozen one is ended: it still holds the DAQ."""
    gone = threading.Event()

    def wait_for_pipe() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        gone.set()

    threading.Thread(target=wait_for_pipe, daemon=True).start()
    # Ticks are counted, not the clock read, so that a PC waking from sleep is not taken as frozen.
    last_beat, n_silent = -1, 0
    while not gone.wait(_TICK_S):
        n_silent = n_silent + 1 if shared[_BEAT] == last_beat and shared[_ARMED] else 0
        last_beat = shared[_BEAT]
        if n_silent * _TICK_S >= patience_s:
            os.kill(pid, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
            _say(f"the controller was frozen for {patience_s:g} s, so it was ended.")
            gone.wait(patience_s)
            return


def _take_over(orders: dict[str, Any], shared: mmap.mmap) -> None:
    """Make the beam safe, and only then let the next controller have the instrument."""
    time.sleep(GRACE_S)
    from ramanscout.instruments.link import Link
    from ramanscout.instruments.settings import RigSettings

    settings = RigSettings.model_validate({**orders["settings"], "photodiode": None})
    with ExitStack() as stack:
        link = None
        with suppress(RamanScoutError):
            link = stack.enter_context(closing(Link(settings.spectrometer, lease=orders["lease"])))
        for tries_left in reversed(range(_N_TRIES if shared[_ARMED] else 0)):
            # A restarted server forgets the lease, so a new scan may already be using the beam.
            if link is not None and not link.stand_in_for(orders["pid"]):
                break
            try:
                _make_safe(settings, shared)
                break
            except RamanScoutError as error:
                if not tries_left:
                    _say(f"BLOCK THE LASER BY HAND. {error}")
                time.sleep(_TICK_S)


def _make_safe(settings: "RigSettings", shared: mmap.mmap) -> None:
    from ramanscout.instruments.beam import Beam

    def record(volts: tuple[float, float]) -> None:
        _POSITION.pack_into(shared, 0, *volts)

    with closing(Beam(settings, record, _POSITION.unpack_from(shared))) as beam:
        beam.rest()
    _say("the beam is parked, and any shutter closed. 'ramanscout resume' goes on.")


def _say(text: str) -> None:
    with suppress(OSError):  # the terminal may have gone with the controller
        os.write(sys.stderr.fileno(), f"RamanScout watchdog: {text}\n".encode())


def _main() -> None:
    line = sys.stdin.readline()
    if not line:
        return
    orders = json.loads(line)
    path = Path(orders["path"])
    with path.open("r+b") as file, mmap.mmap(file.fileno(), _SIZE) as shared:
        _wait_for_end(shared, orders["pid"], orders["settings"]["galvos"]["watchdog_s"])
        if not shared[_DISMISSED]:
            _take_over(orders, shared)
    path.unlink()


if __name__ == "__main__":
    _main()
