"""Whether a stop can be trusted, and what it costs."""

from itertools import cycle, islice

import numpy as np

from benchmarks.harness import Row, in_parallel
from benchmarks.scenes import Scene, scenes
from ramanscout.sampling.rehearsal import rehearse, sampler_for

N_SCANS = 200


def _cases(shares: bool, n: int = N_SCANS) -> list[tuple[Scene, bool, int]]:
    synthetic = scenes(real=False)
    kinds = [(scene, False) for scene in synthetic + scenes(real=True)]
    kinds += [(scene, True) for scene in synthetic if shares]
    return [(*kind, seed) for seed, kind in enumerate(islice(cycle(kinds), n))]


def _scan(scene: Scene, shares: bool, seed: int, target: float) -> tuple[float, float, bool]:
    """The error at the stop, the points over their allowance, and whether the intervals held."""
    sampler = sampler_for("scout", scene.labels, target_error=target, seed=seed)
    # Looks are dear, so they are spaced by how hard the scene is, and P is interpolated.
    hardness = np.nan_to_num(scene.original_points / scene.labels.size, nan=0.6)
    looks = hardness / (20 if target > 0.02 else 7) / (1 + 0.5 * shares)
    run = rehearse(
        sampler, scene.labels, scene.instrument(shares, seed), until=2, looks_every=looks
    )
    cost = run.points[-1] / (1.5 * run.points_to(target) + 4 / target)
    return run.errors[-1], cost, _covers(sampler, scene)


def _covers(sampler, scene: Scene) -> bool:
    _, low, high = sampler.area_fractions().T
    true = np.bincount(scene.labels.ravel(), minlength=len(low)) / scene.labels.size
    return bool(((low - 1e-12 <= true) & (true <= high + 1e-12)).all())


def _rows(target: float, shares: bool):
    results = in_parallel(_scan, [(*case, target) for case in _cases(shares)])
    errors, costs, covered = np.transpose(results)
    within, worst, cost = (errors <= target).mean(), errors.max(), np.nanmedian(costs)
    yield Row(
        "Scans within the target", f"{within:.1%}; worst {worst:.2%}", "",
        f"95%; none over {2 * target:.1%}", bool(within >= 0.95 and worst <= 2 * target),
    )  # fmt: skip
    yield Row("Median points over 1.5 P + 4 / target", f"{cost:.2f}", "", "1", bool(cost <= 1))
    held = covered.mean()
    yield Row("Scans whose area intervals all hold", f"{held:.1%}", "", "90%", bool(held >= 0.9))


def bench_five():
    """200 scout scans to a 5% target: all scenes and real images, from labels and shares."""
    yield from _rows(0.05, shares=True)


def bench_one():
    """200 scout scans to a 1% target: all scenes and real images, from labels and shares."""
    yield from _rows(0.01, shares=True)


def bench_quarter():
    """200 scout scans to a 0.25% target: all scenes and real images, from labels."""
    yield from _rows(0.0025, shares=False)


def _unaudited(scene: Scene, shares: bool, seed: int) -> bool:
    name, until = [("scout", 0.02), ("scout", 0.04), ("slads", 0.1), ("random", 0.1)][seed % 4]
    sampler = sampler_for(name, scene.labels, seed=seed)
    rehearse(sampler, scene.labels, scene.instrument(shares, seed), until=until, looks_every=1)
    return _covers(sampler, scene)


def bench_fractions():
    """200 scans cut off without audits: scout at 2% and 4% sampled, slads and random at 10%."""
    held = np.mean(in_parallel(_unaudited, _cases(shares=True)))
    yield Row("Scans whose area intervals all hold", f"{held:.1%}", "", "90%", bool(held >= 0.9))
