"""Inputs past the stated limits, and large ones within them, under a cap on memory and time."""

import json
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.io import savemat

import ramanscout as rs
from benchmarks.harness import Row
from ramanscout.formats import limits
from ramanscout.scan.plan_file import MAX_PLAN_BYTES, load_plan

CAP_BYTES, CAP_S = 3 * 10**9, 30
SIDE = 1400
_JCAMP = "##TITLE=a\n##JCAMP-DX=4.24\n##FIRSTX=1\n##LASTX=2\n##NPOINTS=99\n##XYDATA=(X++(Y..Y))\n"


def _open(path: Path) -> tuple[float, float, bool]:
    """Seconds, peak MB, and whether it was refused for a reason other than the cap."""
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    readers = {"labels": lambda it: rs.read_regions(it, (SIDE, SIDE)), "plan": load_plan}
    start, refused = time.perf_counter(), False
    try:
        readers.get(path.stem, rs.read)(path)
    except rs.RamanScoutError as error:
        if "memory" in str(error):
            raise
        refused = True
    status = Path("/proc/self/status").read_text()
    return time.perf_counter() - start, int(status.split("VmHWM:")[1].split()[0]) / 1e3, refused


def _rows(cases: dict, refuse: bool) -> Iterator[Row]:
    for what, (name, write) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder) / name)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak_mb, refused = pool.apply_async(_open, [path]).get(CAP_S)
        target = "refused" if refuse else "read"
        yield Row(what, f"{seconds:.1f} s, {peak_mb:.0f} MB", "", target, refused == refuse)


def _text(make):
    return lambda path: path.write_text(make())


def _sparse(limit: int):
    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.write(b"1,2\n" * 3000)
            file.truncate(limit + 1)

    return write


def _shapes(regions: list):
    return "labels.json", _text(lambda: json.dumps(regions))


def bench_past() -> Iterator[Row]:
    """Each in a process of its own, capped at 3 GB and 30 s."""
    zeros = {"spectra": np.zeros((30_000, 9000), np.uint8), "axis": np.arange(9000)}
    cases = {
        "Text of over 4 GB": ("a.csv", _sparse(limits.MAX_TEXT_BYTES)),
        "Text in one line of 400 MB": ("a.csv", _text(lambda: "1.5," * 10**8)),
        "Text of 3 million columns": ("a.csv", _text(lambda: ("1.5," * 3 * 10**6 + "1\n") * 4)),
        "MAT of over 2 GB": ("a.mat", _sparse(limits.MAX_IN_MEMORY_BYTES)),
        "MAT that unpacks to 270 million values": (
            "a.mat",
            lambda path: savemat(path, zeros, do_compression=True),
        ),
        "JCAMP-DX with 100 MB more than it claims": (
            "a.jdx",
            _text(lambda: _JCAMP + "1 2 3 4 5\n" * 10**7),
        ),
        "Labels of over 100 MB": ("labels.csv", _sparse(limits.MAX_TABLE_BYTES)),
        "A plan of over 1 MB": ("plan.toml", _sparse(MAX_PLAN_BYTES)),
    }
    yield from _rows(cases, refuse=True)


def bench_within() -> Iterator[Row]:
    """The same cap. Labels are for a map of 1400 x 1400."""
    turns = np.linspace(0, 2 * np.pi, 200_000)
    circle = 700 + 600 * np.column_stack([np.sin(turns), np.cos(turns)])
    header, row = "class," + ",".join(map(str, range(400, 1400))), "\na" + ",1234.56" * 1000
    pixels = (f"{down},{across},{'ab'[across % 2]}\n" for down, across in np.ndindex(SIDE, SIDE))
    cases = {
        "CSV of 50,000 labelled spectra, 400 MB": ("a.csv", _text(lambda: header + row * 50_000)),
        "A table that labels every pixel": (
            "labels.csv",
            _text(lambda: "row,col,class\n" + "".join(pixels)),
        ),
        "A polygon of 200,000 corners": _shapes([{"class": "a", "polygon": circle.tolist()}]),
        "400 rectangles as large as the map": _shapes(
            [{"class": "a", "rows": [0, SIDE - 1], "cols": [0, SIDE - 1]}] * 400
        ),
    }
    yield from _rows(cases, refuse=False)
