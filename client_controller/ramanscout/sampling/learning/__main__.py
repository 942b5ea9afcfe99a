"""Rebuild a shipped model: ``python -m ramanscout.sampling.learning NAME``."""

import json
import sys
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import ndimage

from ramanscout.sampling.learning.fit_slads import fit_slads
from ramanscout.sampling.learning.shapes import Labels, random_labels

WEIGHTS = Path(__file__).parents[1] / "weights"
SCOUT_STEPS, SCOUT_RATE = 68_000, 1.2e-3


def _edge_share(labels: Labels) -> float:
    return float(np.mean([np.diff(labels, axis=axis).astype(bool).mean() for axis in (0, 1)]))


def build_slads() -> None:
    rng = np.random.default_rng(0)
    # Specimens that sparse sampling is for: 3 to 7% of the steps between pixels cross an edge.
    drawn = (ndimage.median_filter(random_labels(rng, (128, 128), 3), 3) for _ in range(300))
    labels = list(islice((image for image in drawn if 0.03 < _edge_share(image) < 0.07), 16))
    smooth = [
        ndimage.gaussian_filter(rng.random(3)[image], rng.uniform(0.5, 2)) for image in labels
    ]
    models = {"labels": asdict(fit_slads(labels)), "continuous": asdict(fit_slads(smooth[:8]))}
    (WEIGHTS / "slads.json").write_text(json.dumps(models, indent=1) + "\n")


def build_scout() -> None:
    from ramanscout.sampling.learning.fit_scout import fit_scout

    (WEIGHTS / "scout.onnx").write_bytes(fit_scout(SCOUT_STEPS, SCOUT_RATE))


if __name__ == "__main__":
    {"slads": build_slads, "scout": build_scout}[sys.argv[1]]()
