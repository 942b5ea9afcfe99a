"""Each command as a fresh process, with its peak memory.

``info`` and ``export`` are timed in reading.py, ``report`` in reports.py and ``demo`` in
scanning.py. ``view`` and ``virtual`` run until they are stopped.
"""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks._inputs import SIZES, USUAL, Size, grains, write_maps
from benchmarks.harness import Row, run_command
from ramanscout.cli import commands
from ramanscout.virtual.process import virtual_process

HELP_S = 0.3
PEER = "benchmarks._peer_commands"


def _row(what: str, *arguments: object) -> Row:
    seconds, peak_mb, _ = run_command(*arguments)
    return Row(f"`{arguments[0]}`{what}", f"{seconds:.1f} s, {peak_mb:.0f} MB")


def _training(paths: list[Path]) -> list[object]:
    return [*paths, *(f"--labels={path.with_suffix('.json')}" for path in paths)]


def bench_help() -> Iterator[Row]:
    """Best of three."""
    files = sorted(Path(commands.__file__).parent.glob("[a-z]*.py"))
    times = {
        " ".join(words): min(run_command(*words)[0] for _ in range(3))
        for words in (["--help"], *([file.stem.replace("_", "-"), "--help"] for file in files))
    }
    slowest = max(list(times)[1:], key=times.get)
    for what, words in (("", "--help"), ("The slowest command's: ", slowest)):
        seconds = times[words]
        yield Row(f"{what}`{words}`", f"{seconds:.2f} s", "", f"{HELP_S} s", seconds <= HELP_S)


def bench_first_run() -> Iterator[Row]:
    """With an empty cache of compiled kernels, on tiny inputs: nearly all of this is compiling."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=name):
        folder = Path(name)
        path = write_maps(folder, Size(20, 300))[0]
        yield _row(", first run", "demo", "--size=32", f"--out={folder / 'demo'}")
        yield _row(", first run after that", "explore", path, f"--out={folder}")


def bench_analysis() -> Iterator[Row]:
    """Made-up maps, a fifth labelled. The peer is a script on pybaselines and scikit-learn."""
    for title, size in {**SIZES, "10x maps": replace(USUAL, n_maps=10)}.items():
        with tempfile.TemporaryDirectory() as name:
            paths, model = write_maps(Path(name), size), Path(name) / "model.h5"
            for command, arguments in {
                "explore": [*paths, f"--out={name}"],
                "train": [*_training(paths), f"--out={model}"],
                "validate": _training(paths),
                "classify": [*paths, f"--model={model}", f"--out={name}"],
            }.items():
                ours_s, ours_mb, _ = run_command(command, *arguments)
                peer_s, peer_mb, _ = run_command(command, name, *paths, module=PEER)
                ratio = peer_s / ours_s
                ours = f"{ours_s:.1f} s, {ours_mb:.0f} MB ({ratio:.1f}x)"
                peer = f"{peer_s:.1f} s, {peer_mb:.0f} MB"
                yield Row(f"`{command}`, {title}", ours, peer, "2x", ratio >= 2)


def bench_sampling() -> Iterator[Row]:
    """Made-up grains: slads and random to 10%, and slads fitted for one value of c."""
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "truth.npy"
        for size in (Size(100), Size(316), Size(100, n_classes=40)):
            np.save(path, grains(size).astype(np.uint8))
            what = f", {size.side} x {size.side}, {size.n_classes} classes"
            yield _row(what, "simulate", path, "--sampler=slads", "--sampler=random", "--until=10%")
            yield _row(what, "train-sampler", path, "--c=8", f"--out={name}/sampler.h5")


def bench_instrument() -> Iterator[Row]:
    """Against the virtual microscope, whose own memory is not counted."""
    with tempfile.TemporaryDirectory() as name, virtual_process(Path(name)) as plan:
        scan = Path(name) / "scan.h5"
        yield _row("", "init", Path(name) / "new.toml")
        yield _row("", "pair", f"--out={name}/keys")
        yield _row("", "check", plan)
        yield _row(" dark", "calibrate", "dark", plan, f"--out={name}/dark.json")
        yield _row(" to 2%", "scan", plan, f"--out={scan}", "--until=2%")
        yield _row(" to 4%", "resume", scan, "--until=4%")
