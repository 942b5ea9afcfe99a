"""SLADS against the paper and the authors' code."""

import time

import numpy as np

from benchmarks.harness import Row
from benchmarks.scenes import error_at, scenes, spheres
from ramanscout import make_sampler


def bench_error():
    """The three spheres scenes, from labels: the worst error of the three."""
    images = [scene.labels for scene in scenes(real=False) if scene.name.startswith("spheres")]
    for share, most in ((0.15, 0.0023), (0.35, 0)):
        ours, random = (max(error_at(share, n, i) for i in images) for n in ("slads", "random"))
        yield Row(
            f"Wrong at {share:.0%} sampled", f"{ours:.3%}", f"random {random:.2%}",
            f"at most {most:.2%}", ours <= most,
        )  # fmt: skip


def bench_points():
    """Mean share sampled from which the error stays under 1%, beside the authors' code."""
    for real in (False, True):
        known = [scene for scene in scenes(real) if np.isfinite(scene.original_points)]
        ours = np.mean([scene.points_to_one_percent("slads") for scene in known]) / 128**2
        theirs = np.mean([scene.original_points for scene in known]) / 128**2
        what = f"{len(known)} {'real' if real else 'synthetic'} scenes"
        target = ("", None) if real else ("no more", ours <= theirs)
        yield Row(what, f"{ours:.2%}", f"{theirs:.2%}", *target)


def _microseconds(labels: np.ndarray) -> float:
    rows, n = labels.tolist(), round(0.15 * labels.size)
    sampler, start = make_sampler("slads", labels.shape, 3), time.perf_counter()
    for _ in range(n):
        row, col = sampler.ask()
        sampler.tell((row, col), rows[row][col])
    return (time.perf_counter() - start) / n * 1e6


def bench_speed():
    """One ask and tell from Python, on generated discs: the mean up to 15% sampled."""
    small = min(_microseconds(spheres(128)) for _ in range(5))
    large = _microseconds(spheres(1024))
    peers = "paper 71.5 µs; authors' code 2,500 µs"
    yield Row("128 x 128", f"{small:.1f} µs", peers, "20 µs", small <= 20)
    yield Row("1024 x 1024", f"{large:.1f} µs", "", "60 µs", large <= 60)
