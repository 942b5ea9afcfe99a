"""The figures that compare samplers on a known image."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ramanscout.report import scan_figures
from ramanscout.report.canvas import save_figure
from ramanscout.sampling.rehearsal import Rehearsal
from ramanscout.sampling.sampler import Sampler


def write_comparison(
    folder: Path,
    truth: NDArray[Any],
    samplers: Mapping[str, Sampler],
    runs: Mapping[str, Rehearsal],
    target: float | None = None,
) -> list[Path]:
    """Each sampler's points, reconstruction and errors, and all their error curves."""
    continuous = truth.dtype.kind == "f"
    unit = float(np.ptp(truth)) or 1 if continuous else 1
    curves = {
        name: (run.points / samplers[name].n_pixels, run.errors / unit)
        for name, run in runs.items()
    }
    figures = {"error": scan_figures.error_against_share(curves, target=target)}
    if continuous:
        figures["error"].axes[0].set_ylabel("Mean distortion, of the range")
    for name, sampler in samplers.items():
        maps = (_value_maps if continuous else _class_maps)(sampler, truth)
        kinds = (f"{name}-{kind}" for kind in ("points", "reconstruction", "errors"))
        figures |= dict(zip(kinds, maps, strict=True))
    for name, figure in figures.items():
        save_figure(folder / f"{name}.png", figure)
    return [folder / f"{name}.png" for name in figures]


def _class_maps(sampler: Sampler, truth: NDArray[np.integer]) -> list[Figure]:
    labels, names = sampler.reconstruction(), [f"class {k}" for k in range(sampler.n_classes)]
    return [
        scan_figures.measured_points(labels, sampler.measured, names, None),
        scan_figures.class_map(labels, names, None),
        scan_figures.error_map(labels, truth, None),
    ]


def _value_maps(sampler: Sampler, truth: NDArray[np.floating]) -> list[Figure]:
    image, truth = np.atleast_3d(sampler.reconstruction()), np.atleast_3d(truth)
    mean, apart = image.mean(axis=2), np.linalg.norm(image - truth, axis=2)
    limits = (float(mean.min()), float(mean.max()))
    return [
        scan_figures.value_map(np.where(sampler.measured, mean, np.nan), "Value", None, limits),
        scan_figures.value_map(mean, "Value", None, limits),
        scan_figures.value_map(apart, "Distortion", None, (0, float(apart.max()) or 1)),
    ]
