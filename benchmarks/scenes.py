"""The public scenes, and the SLADS authors' own results on them."""

import csv
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import data
from ramanscout.sampling.rehearsal import Instrument, reading_shares, rehearse, sampler_for

SHARE_NOISE = 0.05


@dataclass(frozen=True)
class Scene:
    name: str
    labels: np.ndarray
    abundance: np.ndarray | None
    guide: np.ndarray | None
    original_points: float
    """From which the authors' code stays under 1% error; NaN if it never does."""

    def instrument(self, shares: bool, seed: int = 0) -> Instrument | None:
        return reading_shares(self.abundance.astype(float), SHARE_NOISE, seed) if shares else None

    def points_to_one_percent(self, sampler: str, shares: bool = False) -> float:
        """The scan goes on to 0.7% error, to see that it stays under 1%."""
        run = rehearse(
            sampler_for(sampler, self.labels),
            self.labels,
            self.instrument(shares),
            until=0.4,
            enough_error=0.007,
        )
        return run.points_to(0.01)


def scenes(real: bool) -> list[Scene]:
    folder = data() / "scenes"
    lines = (folder / "slads-original.tsv").read_text().splitlines()
    found = []
    for row in csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"):
        if row["scene"].startswith("real/") == real:
            arrays = np.load(folder / f"{row['scene']}.npz")
            labels, points = arrays["labels"], float(row["pct_to_1"]) / 100 * arrays["labels"].size
            name = row["scene"].removeprefix("real/")
            found.append(Scene(name, labels, arrays.get("abundance"), arrays.get("guide"), points))
    return found


def error_at(share: float, sampler: str, labels: np.ndarray, **options: object) -> float:
    run = rehearse(sampler_for(sampler, labels, **options), labels, until=share, looks_every=1)
    return run.errors[-1]


def spheres(side: int) -> np.ndarray:
    """Discs of two classes, 22 pixels across, at the same density on any grid."""
    rng, labels = np.random.default_rng(side), np.zeros((side, side), np.uint8)
    rows, cols = np.ogrid[-11:12, -11:12]
    for top, left in rng.integers(side - 23, size=(side**2 // 700, 2)):
        labels[top : top + 23, left : left + 23][np.hypot(rows, cols) < 11] = rng.integers(1, 3)
    return labels
