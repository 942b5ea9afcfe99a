"""Whole scans through the virtual microscope."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

from benchmarks.harness import Row, data, run_command
from ramanscout.formats.model_file import save_model
from ramanscout.instruments.rig import Rig
from ramanscout.scan.events import PointMeasured
from ramanscout.scan.plan_file import amend, load_plan
from ramanscout.scan.result import ScanResult
from ramanscout.scan.running import run_scan
from ramanscout.virtual.launch import plan_for
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout.virtual.process import virtual_process
from ramanscout.virtual.stage import Choice, Staged
from ramanscout.virtual.training import classify_every_pixel, map_model


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def scan_in_process(staged: Staged, model, truth, overhead_s: float = 0.0, **tables) -> ScanResult:
    options = {"um_per_volt": staged.um_per_volt, "shutter": False, "overhead_s": overhead_s}
    with scratch() as folder, VirtualMicroscope(staged.specimen, **options) as microscope:
        save_model(model, folder / "model.h5")
        np.save(folder / "truth.npy", truth)
        tables |= {"classifier": {"model": "model.h5"}, "field": {"truth": "truth.npy"}}
        return run_scan(plan_for(staged, microscope.settings, folder, **tables), folder / "scan.h5")


def _demo(*options: str) -> tuple[float, float, dict]:
    with scratch() as folder:
        seconds, megabytes, output = run_command("demo", "--out", folder, "--json", *options)
    return seconds, megabytes, json.loads(output)


def bench_demo() -> Iterator[Row]:
    """`ramanscout demo` once compiled, with its report; memory is summed over its processes."""
    early = _demo("--until", "4%")[2]["true_error"]
    seconds, megabytes, result = _demo()
    share, error = result["n_measured"] / result["n_pixels"], result["true_error"]
    yield Row("Time", f"{seconds:.1f} s", target="30 s", met=seconds < 30)
    yield Row("Memory", f"{megabytes:.0f} MB", target="500 MB", met=megabytes < 500)
    yield Row("Sampled at its own stop", f"{share:.2%}", "paper: 15.8%", "7%", share <= 0.07)
    yield Row("True error there", f"{error:.2%}", target="1%", met=error < 0.01)
    yield Row("True error with `--until 4%`", f"{early:.2%}", target="1%", met=early < 0.01)
    slads = _demo("--sampler", "slads", "--until", "11%")[2]["true_error"]
    yield Row("The same for `slads` at 11%", f"{slads:.2%}", target="over 1%", met=slads > 0.01)


def bench_maps() -> Iterator[Row]:
    """Real maps replayed to 30%; error is against the same classifier on every pixel."""
    for path in sorted((data() / "maps").glob("*.npz")):
        staged = Choice(map_path=path).stage()
        model = map_model(staged.specimen)
        truth = classify_every_pixel(staged.specimen, model)
        scout, slads, random = (
            scan_in_process(
                staged, model, truth, sampling={"sampler": name, "until": "30%", "revisit": False}
            ).true_error
            for name in ("scout", "slads", "random")
        )
        judged = path.stem == "emulsion"
        yield Row(
            f"{path.stem}, from {'shares' if model.gives_shares else 'labels'}",
            f"scout {scout:.1%}, slads {slads:.1%}",
            f"random {random:.1%}",
            "0.6 of random" if judged else "",
            scout <= 0.6 * random if judged else None,
        )


def bench_overhead() -> Iterator[Row]:
    """Real time at 50 ms, with scout and the journal: a point's period less exposure and move."""
    moves_s, move = [], Rig.move

    def timed_move(rig: Rig, volts) -> None:
        began = time.perf_counter()
        move(rig, volts)
        moves_s.append(time.perf_counter() - began)

    with scratch() as folder, virtual_process(folder, ["--real-time"]) as path:
        plan = amend(load_plan(path), exposure={"frame_s": 0.05}, budget={"dose_s": 20.0})
        with patch.object(Rig, "move", timed_move):
            scan = run_scan(plan.model_copy(update={"shutter": None}), folder / "scan.h5")
    added_ms = 1e3 * (np.diff(scan.points["time_s"]) - moves_s[1:] - 0.05)
    ours = f"{added_ms.mean():.2f} ms (median {np.median(added_ms):.2f})"
    yield Row(f"Added to each of {len(added_ms)} points", ours, "", "2 ms", added_ms.mean() < 2)


def bench_long_scan() -> Iterator[Row]:
    """100,000 points by slads on 512 x 512: the second 10,000 against the last."""
    marks = {}

    def mark(event) -> None:
        if isinstance(event, PointMeasured) and (event.index + 1) % 10_000 == 0:
            sides = [psutil.Process(), server]
            marks[event.index + 1] = np.array(
                [(sum(side.cpu_times()[:2]), side.memory_info().rss) for side in sides]
            )

    with scratch() as folder, virtual_process(folder, ["--size=512"]) as path:
        server = next(it for it in psutil.Process().children() if "--child" in it.cmdline())
        plan = amend(load_plan(path), sampling={"sampler": "slads", "until": "38.15%"})
        run_scan(plan.model_copy(update={"shutter": None}), folder / "scan.h5", listeners=[mark])
    for side, name in enumerate(("Controller", "Server")):
        early_ms, late_ms = (
            (marks[n][side, 0] - marks[n - 10_000][side, 0]) / 10 for n in (20_000, 100_000)
        )
        early_mb, late_mb = (marks[n][side, 1] / 1e6 for n in (20_000, 100_000))
        ours = f"{early_ms:.2f} then {late_ms:.2f} ms"
        yield Row(f"{name}: CPU time a point", ours, target="flat", met=late_ms < 1.2 * early_ms)
        ours = f"{early_mb:.0f} then {late_mb:.0f} MB"
        yield Row(f"{name}: memory", ours, target="flat", met=late_mb < 1.05 * early_mb)
