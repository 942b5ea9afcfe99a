"""The scout against the SLADS authors' code."""

import numpy as np
import psutil
from scipy.stats import gmean

from benchmarks.harness import Row, in_parallel
from benchmarks.scenes import Scene, error_at, scenes, spheres
from ramanscout.sampling.rehearsal import rehearse, sampler_for


def bench_points():
    """Points that the authors' SLADS needs to stay under 1% error, over ours: geometric mean."""
    for what, real, shares, target in (
        ("Synthetic scenes, labels", False, False, 2.2),
        ("Synthetic scenes, shares with noise of 0.05", False, True, 4),
        ("Real images, labels", True, False, 2),
    ):
        known = [scene for scene in scenes(real) if np.isfinite(scene.original_points)]
        ours = in_parallel(Scene.points_to_one_percent, [(s, "scout", shares) for s in known])
        ratios = np.array([scene.original_points for scene in known]) / ours
        low, high = (f"{known[i].name} {ratios[i]:.2f}" for i in np.argsort(ratios)[[0, -1]])
        met = gmean(ratios) >= target and ratios.min() >= 1 / 1.1
        yield Row(what, f"{gmean(ratios):.2f} ({low} to {high})", "1", str(target), bool(met))


def _guided(scene: Scene, guide: np.ndarray | None) -> float:
    return np.mean([error_at(0.02, "scout", scene.labels, guide=guide, seed=s) for s in range(4)])


def bench_guide():
    """Error at 2% sampled on the seven real images with guides, over that without; four seeds."""
    guided = [scene for scene in scenes(real=True) if scene.guide is not None]
    others = guided[3:] + guided[:3]
    bare = np.array(in_parallel(_guided, [(scene, None) for scene in guided]))
    for what, guides, most in (("Own guide", guided, 0.7), ("Another's guide", others, 1.1)):
        jobs = [(scene, other.guide) for scene, other in zip(guided, guides, strict=True)]
        ratios = in_parallel(_guided, jobs) / bare
        ours = f"{ratios.mean():.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
        yield Row(what, ours, "1", f"at most {most}", bool(ratios.mean() <= most))


def _cost(side: int, until: float) -> tuple[float, float]:
    labels = spheres(side)
    rehearse(sampler_for("scout", labels[:32, :32]), labels[:32, :32], until=0.1, looks_every=1)
    sampler = sampler_for("scout", labels, target_error=0.01)
    run = rehearse(sampler, labels, until=until, looks_every=1)
    return run.seconds_per_point * 1e3, psutil.Process().memory_info().rss / 1e6


def bench_speed():
    """CPU time per point with audits, on generated discs of three classes; memory at the end."""
    for side, until in ((128, 0.07), (1024, 0.025), (2048, 0.006)):
        ((ms, mb),) = in_parallel(_cost, [(side, until)])
        peer = "authors' SLADS 2.5 ms" if side == 128 else ""
        what = f"{side} x {side}, to {until:.1%} sampled"
        yield Row(what, f"{ms:.2f} ms, {mb:.0f} MB", peer, "1.2 ms, 1 GB", ms <= 1.2 and mb < 1000)
