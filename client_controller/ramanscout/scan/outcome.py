"""A scan's sampler: how it is made, what it is told, and the map that it gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA
from ramanscout.sampling.registry import make_sampler
from ramanscout.sampling.sampler import Sampler
from ramanscout.scan.points import reading_of
from ramanscout.scan.setup import Setup
from ramanscout_shared.v1.scan_pb2 import PointReading


@dataclass(frozen=True)
class Outcome:
    """The map, as far as the points so far give it."""

    reconstruction: NDArray[np.integer]
    """Class of each pixel: -1 is unknown, and -2 outside the mask."""
    uncertainty: NDArray[np.floating]
    area_fractions: NDArray[np.float64]
    """[n_classes + 1, 3] value, low and high. The last row is unknown."""
    error: tuple[float, float, float] | None
    """Estimated share of wrong pixels, low and high. None if the scan made no audits."""
    largest_unseen_um: float

    @classmethod
    def of(cls, sampler: Sampler, setup: Setup) -> "Outcome":
        if not setup.class_names or not sampler.n_measured:
            shape, n_rows = setup.plan.field.shape, len(setup.class_names) + 1
            nothing = np.full(shape, NO_DATA)
            return cls(nothing, np.ones(shape), np.full((n_rows, 3), np.nan), None, np.nan)
        return cls(
            sampler.reconstruction(),
            sampler.uncertainty(),
            sampler.area_fractions(),
            estimated_error(sampler),
            float(sampler.largest_unseen()),
        )


def new_sampler(setup: Setup, seed_offset: int = 0) -> Sampler:
    field, sampling = setup.plan.field, setup.plan.sampling
    if setup.plan.is_survey:
        return make_sampler(
            "halton", shape=field.shape, n_classes=2, mask=setup.mask, seed=sampling.seed
        )
    return make_sampler(
        sampling.sampler,
        shape=field.shape,
        n_classes=len(setup.class_names),
        target_error=sampling.audited_error,
        seed=sampling.seed + seed_offset,
        guide=setup.guide,
        spacing=field.pixel_um,
        mask=setup.mask,
        stop_rule=sampling.stop_rule,
        min_particle=sampling.min_particle_um,
        model=setup.sampler_model,
        revisit=sampling.revisit and setup.plan.budget.pixel_dose_s is None,
    )


def tell(sampler: Sampler, pixel: tuple[int, int], reading: PointReading) -> None:
    """Pass on the shares where the classifier gave them, and else the label."""
    if reading.label == NO_DATA:
        sampler.skip(pixel)
    elif reading.shares:
        sampler.tell(pixel, list(reading.shares), noise=reading.share_noise)
    else:
        sampler.tell(pixel, reading.label, noise=1 - reading.confidence)


def tell_row(sampler: Sampler, point: np.void) -> None:
    """``tell`` for a row of the table of points, if it ended a visit."""
    if point["told"]:
        tell(sampler, (int(point["row"]), int(point["col"])), reading_of(point))


def estimated_error(sampler: Sampler) -> tuple[float, float, float] | None:
    estimate = sampler.estimate()
    return (estimate.value, estimate.low, estimate.high) if estimate.n_audits else None
