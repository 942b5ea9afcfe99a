"""Real kills and faults at random moments of a scan. Linux only."""

import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Row, Skipped
from ramanscout.errors import RamanScoutError
from ramanscout.formats.journal import journal_path
from ramanscout.formats.model_file import save_model
from ramanscout.formats.scan_file import open_scan
from ramanscout.scan.events import PointMeasured
from ramanscout.scan.running import resume_scan, run_scan
from ramanscout.virtual.launch import plan_for
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.specimen import grid_position
from ramanscout.virtual.stage import Staged

FAULTS = ("kill controller", "kill server", "freeze server", "Ctrl-C", "full disk", "kill early")
SHAPE, PIXEL_UM, FRAME_S = (128, 128), (1.2, 1.2), 0.005


@dataclass
class Tally:
    n_reported: int = 0
    n_lost: int = 0
    n_exposed_again: int = 0
    """Exposures of a pixel after it was reported."""
    n_repeated: int = 0
    """Exposures that a fault cut short or took with it, and that were made anew."""
    n_false_starts: int = 0
    """Resumes that ended with a message before their first point, and were run again."""


def _log(path: Path, pixel: tuple[int, int]) -> None:
    with path.open("a") as file:
        file.write(f"{time.monotonic()} {pixel[0]} {pixel[1]}\n")


def _logged(path: Path) -> list[tuple[float, tuple[int, int]]]:
    lines = [line.split() for line in path.read_text().splitlines()]
    return [(float(when), (int(row), int(col))) for when, row, col in lines]


class _Witness(VirtualMicroscope):
    """Notes each exposure in a file, which outlives a kill."""

    def __init__(self, log: Path, **ports: int) -> None:
        self.staged = Staged(
            particle_specimen(SHAPE, brightness=100), SHAPE, PIXEL_UM, FRAME_S, 785
        )
        super().__init__(
            self.staged.specimen, um_per_volt=self.staged.um_per_volt, real_time=True, **ports
        )
        self.detector.exposures, self._log = self, log

    def append(self, exposure) -> None:
        _log(self._log, grid_position(exposure.x_um, exposure.y_um, SHAPE, PIXEL_UM))


def _serve(folder: Path, model: Path, ports: dict[str, int], pipe) -> None:
    microscope = _Witness(folder / "exposed", **ports)
    plan = plan_for(
        microscope.staged,
        microscope.settings,
        classifier={"model": model},
        sampling={"sampler": "slads", "until": "100%"},
        spectrometer={"patience_s": 1.0, "timeout_s": 0.3},
        shutter={"delay_s": 0.0},
        drift={"watch_specimen": False},  # it exposes edge points again on purpose
    )
    pipe.send((plan, {"port": microscope.port, "daq_port": microscope.daq.port}))
    signal.pause()


def _control(folder: Path, plan, reports) -> None:
    def report(event) -> None:
        if isinstance(event, PointMeasured):
            reports.send((time.monotonic(), event.index, event.pixel))

    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the watchdog's messages
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    path = folder / "scan.h5"
    try:
        if path.exists():
            resume_scan(path, listeners=[report])
        else:
            run_scan(plan, path, listeners=[report])
    except (RamanScoutError, KeyboardInterrupt) as error:
        (folder / "last error").write_text(str(error))


class _Trial:
    """One scan, with its server and its controller in processes of their own."""

    def __init__(self, folder: Path, model: Path, seed: int) -> None:
        self.context = multiprocessing.get_context("forkserver")
        self.context.set_forkserver_preload([__name__, "benchmarks._warm"])
        self.folder, self.model, self.rng = folder, model, np.random.default_rng(seed)
        self.ports: dict[str, int] = {}
        self.reported: list[tuple[float, int, tuple[int, int]]] = []
        self.n_false_starts = 0
        self.start_server()

    def start_server(self) -> None:
        ours, theirs = self.context.Pipe()
        arguments = (self.folder, self.model, self.ports, theirs)
        self.server = self.context.Process(target=_serve, args=arguments, daemon=True)
        self.server.start()
        theirs.close()
        self.plan, self.ports = ours.recv()

    def run_into(self, fault: str, n_tries: int = 3) -> None:
        reports, theirs = self.context.Pipe(duplex=False)
        controller = self.context.Process(target=_control, args=(self.folder, self.plan, theirs))
        controller.start()
        theirs.close()
        try:
            if fault != "kill early":
                self.reported.append(reports.recv())
        except EOFError:
            controller.join()
            self.n_false_starts += 1
            if n_tries == 1:
                raise RuntimeError((self.folder / "last error").read_text()) from None
            self.run_into(fault, n_tries - 1)
            return
        time.sleep(self.rng.uniform(0, 0.6 if fault == "kill early" else 0.15))
        self._inflict(fault, controller)
        with suppress(EOFError):
            while True:
                self.reported.append(reports.recv())
        controller.join()

    def _inflict(self, fault: str, controller) -> None:
        if fault == "kill server":
            self.server.kill()
            self.server.join()
            self.start_server()
        elif fault == "freeze server":
            os.kill(self.server.pid, signal.SIGSTOP)
            time.sleep(self.rng.uniform(0.1, 0.6))
            os.kill(self.server.pid, signal.SIGCONT)
            time.sleep(0.2)
        elif fault == "full disk":
            size = journal_path(self.folder / "scan.h5").stat().st_size + self.rng.integers(20_000)
            psutil.Process(controller.pid).rlimit(psutil.RLIMIT_FSIZE, (int(size), int(size)))
            return
        if fault in ("kill controller", "kill early"):
            controller.kill()
        elif controller.is_alive():
            os.kill(controller.pid, signal.SIGINT)

    def n_lost(self) -> int:
        if not self.reported and not (self.folder / "scan.h5").exists():
            return 0
        data = open_scan(self.folder / "scan.h5").spectra
        kept = set(enumerate(map(tuple, data.pixels[np.ptp(data.intensity, axis=1) > 0].tolist())))
        return sum((index, pixel) not in kept for _, index, pixel in self.reported)


def torture(folder: Path, model: Path, n_faults: int, seed: int) -> Tally:
    """Resume one scan into fault after fault, opening its file after each."""
    trial, n_lost = _Trial(folder, model, seed), 0
    try:
        for fault in trial.rng.permutation(np.resize(FAULTS, n_faults)):
            trial.run_into(fault)
            n_lost = max(n_lost, trial.n_lost())
    finally:
        trial.server.kill()
    exposed = _logged(folder / "exposed")
    reported_at = {pixel: when for when, _, pixel in reversed(trial.reported)}
    return Tally(
        n_reported=len(reported_at),
        n_lost=n_lost,
        n_false_starts=trial.n_false_starts,
        n_exposed_again=sum(when > reported_at.get(pixel, np.inf) for when, pixel in exposed),
        n_repeated=sum(n - 1 for n in Counter(pixel for _, pixel in exposed).values()),
    )


def bench_faults() -> Iterator[Row]:
    """Kills of either process, freezes, Ctrl-C and full disks, each followed by a resume."""
    if sys.platform != "linux":
        raise Skipped("the faults are made with Linux's signals")
    from ramanscout.virtual.training import particle_model

    with tempfile.TemporaryDirectory() as name:
        save_model(particle_model(), model := Path(name, "model.h5"))
        tally = torture(Path(name), model, n_faults=200, seed=0)
    yield Row(
        f"200 faults, the file opened after each: of {tally.n_reported:,} reported points, lost",
        str(tally.n_lost),
        target="0",
        met=not tally.n_lost,
    )
    again = tally.n_exposed_again
    yield Row("Reported points exposed again", str(again), target="0", met=not again)
    yield Row(
        "Unreported exposures that a fault spoilt, and that were repeated", str(tally.n_repeated)
    )
    yield Row("Resumes that had to be run again", str(tally.n_false_starts))
