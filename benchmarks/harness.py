"""What benchmarks share: rows of results, timing, peak memory and the public data."""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

DATA = Path(__file__).parents[2] / "shared" / "data"


class Skipped(Exception):
    """A benchmark cannot run here. The message says why."""


@dataclass(frozen=True)
class Row:
    """One measured figure."""

    what: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def data() -> Path:
    if not DATA.is_dir():
        raise Skipped("needs the public data set in ../shared/data, beside the checkout")
    return DATA


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """Shortest wall time of ``job``, after one call to warm it up."""
    job()
    return min(seconds_of(job) for _ in range(repeats))


def in_parallel(job: Callable, arguments: Iterable[tuple]) -> list:
    """``job`` on each tuple, in fresh processes, one for each core."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(job, *zip(*arguments, strict=True)))


def run_command(*args: object, module: str = "ramanscout") -> tuple[float, float, str]:
    """Run ``ramanscout``. Return wall seconds, peak MB resident over all its processes, stdout."""
    start = time.perf_counter()
    command = [sys.executable, "-m", module, *map(str, args)]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    peak = 0
    while True:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            pass
        try:
            stdout, stderr = process.communicate(timeout=0.05)
        except subprocess.TimeoutExpired:
            continue
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{stderr}")
        return time.perf_counter() - start, peak / 1e6, stdout
