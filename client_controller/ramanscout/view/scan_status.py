"""A scan's figures and images for the page, alike for a running and a stored one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA
from ramanscout.report.style import class_colour
from ramanscout.report.wording import duration, interval, percent
from ramanscout.scan.events import Progress
from ramanscout.view.pictures import Json, class_picture, packed, value_picture

if TYPE_CHECKING:
    from ramanscout.scan.result import ScanResult

_MOST_ESTIMATES = 200


def scan_images(
    labels: NDArray[np.integer],
    uncertainty: NDArray[np.floating],
    measured: NDArray[np.bool_],
    class_names: Sequence[str],
) -> Json:
    """A survey has no classes, and so only its measured points."""
    if not class_names:
        points = class_picture(np.where(measured, 0, NO_DATA), ["measured"])
        return {"measured": packed(measured), "pictures": {"points": points}}
    doubt = np.where(labels == NO_DATA, np.nan, uncertainty)
    inferred = bool((~measured & (labels != NO_DATA)).any())
    pictures = {
        "scan": class_picture(labels, class_names, inferred=inferred),
        "points": class_picture(np.where(measured, labels, NO_DATA), class_names),
        "uncertainty": value_picture(doubt, "Uncertainty", (0, 1), inferred=inferred),
    }
    return {"measured": packed(measured), "pictures": pictures}


def scan_figures(progress: Progress, estimates: Sequence[Sequence[float]], ended: bool) -> Json:
    """``estimates`` has rows of pixels measured, estimated error, and its low and high bound."""
    left_s, error, target = progress.time_left_s, progress.error, progress.target_error
    saved_s = progress.raster_time_s - progress.instrument_time_s if ended else None
    if not ended and left_s is not None:
        saved_s = progress.time_saved_s
    step = len(estimates) // _MOST_ESTIMATES + 1
    return {
        "n_measured": progress.n_measured,
        "n_pixels": progress.n_pixels,
        "n_expected": progress.n_expected,
        "share": percent(progress.n_measured / progress.n_pixels),
        "error": error and percent(error[0]),
        "error_bound": error and percent(error[2]),
        "target": target,
        "estimates": estimates[::-step][::-1],
        "time_used": duration(progress.instrument_time_s),
        "time_left": None if left_s is None or ended else duration(left_s),
        "time_saved": None if saved_s is None else duration(max(saved_s, 0)),
        "raster_time": duration(progress.raster_time_s),
    }


def stored_status(scan: "ScanResult") -> Json:
    outcome = scan.outcome
    progress = Progress(
        n_measured=scan.n_measured,
        n_pixels=scan.n_pixels,
        n_expected=None,
        instrument_time_s=scan.instrument_time_s,
        raster_time_s=scan.raster_time_s,
        target_error=scan.setup.plan.sampling.audited_error if scan.model else None,
        error=outcome.error,
    )
    areas = [
        {
            "name": name,
            "colour": class_colour(label),
            "text": percent(area[0]),
            "interval": interval(*area[1:]),
        }
        for label, (name, area) in enumerate(
            zip(scan.class_names, outcome.area_fractions, strict=False)
        )
    ]
    return (
        scan_figures(progress, scan.estimates.tolist(), ended=True)
        | scan_images(outcome.reconstruction, outcome.uncertainty, scan.measured, scan.class_names)
        | {"reason": scan.reason.value, "complete": scan.reason.complete}
        | {"notices": scan.notices, "areas": areas, "path": scan.path}
    )
