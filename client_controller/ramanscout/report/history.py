"""A scan's map at earlier moments, rebuilt by telling a sampler its points again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA
from ramanscout.report.scan_figures import differing
from ramanscout.sampling.registry import make_sampler
from ramanscout.scan.outcome import new_sampler, tell_row
from ramanscout.scan.result import ScanResult

_PIXEL_BUDGET = 3_000_000
"""Pixels reconstructed over all moments: large scans get fewer moments."""


@dataclass(frozen=True)
class Moment:
    n_points: int
    """Exposures so far."""
    n_measured: int
    reconstruction: NDArray[np.integer]


def moments(scan: ScanResult, most: int = 30) -> list[Moment]:
    """From the first points to the final map, and the moment that the target was first met."""
    points, n_pixels = scan.points, scan.shape[0] * scan.shape[1]
    n_moments = int(np.clip(_PIXEL_BUDGET // n_pixels, 4, most))
    ends = np.ceil(np.linspace(0, 1, n_moments + 1)[1:] ** 1.4 * len(points)).astype(int)
    sampler, found, told = new_sampler(scan.setup), [], 0
    for end in sorted({*ends.tolist(), points_at_stop(scan) or len(points)})[:-1]:
        for point in points[told:end][points["told"][told:end]]:
            tell_row(sampler, point)
        told = end
        if sampler.n_measured:
            found.append(Moment(end, sampler.n_measured, sampler.reconstruction().astype(np.int16)))
    final = scan.outcome.reconstruction.astype(np.int16)
    return [*found, Moment(len(points), scan.n_measured, final)]


def points_at_stop(scan: ScanResult) -> int | None:
    """Exposures when the target was first met, if the scan went well past it."""
    target = scan.setup.plan.sampling.audited_error
    met = scan.estimates[scan.estimates[:, 3] <= (target or -1), 0]
    if not len(met) or scan.n_measured < 1.1 * met[0]:
        return None
    firsts = np.unique(scan.points[["row", "col"]], return_index=True)[1]
    return int(np.sort(firsts)[int(met[0]) - 1]) + 1


def share_wrong(labels: NDArray[np.integer], reference: NDArray[np.integer]) -> float:
    judged = np.count_nonzero((labels != NO_DATA) & (reference != NO_DATA))
    return int(differing(labels, reference).sum()) / (int(judged) or 1)


def random_maps(scan: ScanResult, counts: list[int]) -> list[NDArray[np.integer]]:
    """What random points of the true image would have given, at each of ``counts``."""
    sampler = make_sampler(
        "random", shape=scan.shape, n_classes=len(scan.class_names), mask=scan.mask,
        spacing=scan.pixel_size_um,
    )  # fmt: skip
    maps: list[NDArray[np.integer]] = []
    for count in counts:
        while sampler.n_measured < count and not sampler.exhausted:
            pixel = sampler.ask()
            label = int(scan.truth[pixel])
            sampler.skip(pixel) if label == NO_DATA else sampler.tell(pixel, label)
        maps.append(sampler.reconstruction().astype(np.int16))
    return maps


def measured_labels(
    scan: ScanResult, n_points: int | None = None
) -> tuple[NDArray[np.int16], NDArray[np.bool_]]:
    """The class last read at each pixel among the first exposures, and where they were."""
    points = scan.points[:n_points]
    labels, measured = np.full(scan.shape, NO_DATA, np.int16), np.zeros(scan.shape, bool)
    labels[points["row"], points["col"]] = points["label"]
    measured[points["row"], points["col"]] = True
    return labels, measured
