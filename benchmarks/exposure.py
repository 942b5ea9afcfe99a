"""Adaptive exposure on a dim specimen."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness import Row
from benchmarks.scanning import scan_in_process
from ramanscout.classify.lda_svm import LdaSvm
from ramanscout.scan.result import ScanResult
from ramanscout.virtual.generated import GeneratedSpecimen
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.stage import Staged

FRAME_S = 0.5
DIMMING = 30


def dim_specimen(shape: tuple[int, int], seed: int) -> GeneratedSpecimen:
    """The demo's powder with Raman bands 30 times weaker, on an even fluorescence."""
    specimen = particle_specimen(shape, seed)
    specimen.components[:3] /= DIMMING
    specimen.recipes[:, 3] = 800
    return specimen


def dim_model():
    data = dim_specimen((128, 128), seed=99).labelled_spectra(500, n_frames=120)
    estimator = LdaSvm(axis=data.axis, exposure_s=data.exposure_s, class_names=data.class_names)
    return estimator.fit(data.intensity, data.labels).model_


def scan(specimen: GeneratedSpecimen, model, **tables) -> ScanResult:
    staged = Staged(specimen, specimen.labels.shape, (1.2, 1.2), FRAME_S, specimen.laser_nm)
    return scan_in_process(staged, model, specimen.labels, **tables)


def spent_s(result: ScanResult) -> np.ndarray:
    return np.cumsum(result.points["exposure_s"] * result.points["n_frames"])


def exposure_at(error: float, exposures_s, errors) -> float:
    """Where a falling error curve crosses ``error``, on log scales; at most its last point."""
    falling = np.minimum.accumulate(errors)
    crossing = np.interp(-np.log(error), -np.log(falling), np.log(exposures_s))
    return float(np.exp(crossing))


def scout_exposure_s(model, error: float, revisit: bool, **exposure) -> float:
    budgets_s, curves = (150, 210, 300, 420, 600), []
    for seed in (3, 4):
        tables = {"sampling": {"until": "100%", "revisit": revisit}, "budget": {"dose_s": 600.0}}
        whole = scan(dim_specimen((64, 64), seed), model, exposure=exposure, **tables)
        parts = [whole.points[spent_s(whole) <= budget_s] for budget_s in budgets_s]
        curves.append([replace(whole, points=p, stored_outcome=None).true_error for p in parts])
    if revisit and np.mean(curves, axis=0).min() > error:
        return np.inf
    return exposure_at(error, budgets_s, np.mean(curves, axis=0))


def _row(what: str, adaptive_s: float, fixed_s: float) -> Row:
    ours = f"{adaptive_s:,.0f} s, {adaptive_s / fixed_s:.2f} of it"
    return Row(what, ours, f"best fixed: {fixed_s:,.0f} s", "half", adaptive_s <= fixed_s / 2)


def bench_dim_specimen() -> Iterator[Row]:
    """Total exposure at equal error: 0.5 s frames until clear, against the best single exposure."""
    model, adaptive = dim_model(), {"frame_s": FRAME_S, "max_frames": 16}
    fixed_s = min(scout_exposure_s(model, 0.02, False, frame_s=t) for t in (1.0, 2.0, 3.0))
    adaptive_s = scout_exposure_s(model, 0.02, True, **adaptive)
    yield _row("`scout` on 64 x 64, to 2% error", adaptive_s, fixed_s)

    specimen, every = dim_specimen((24, 64), 3), {"sampler": "raster", "until": "100%"}
    ours = scan(specimen, model, sampling=every, exposure=adaptive)
    fixed = [scan(specimen, model, sampling=every, exposure={"frame_s": t}) for t in (2, 4, 8)]
    curve = [spent_s(it)[-1] for it in fixed], [it.true_error for it in fixed]
    what = f"`raster` on 24 x 64, at {ours.true_error:.1%} error"
    yield _row(what, spent_s(ours)[-1], exposure_at(ours.true_error, *curve))
