"""Rebuild a shipped model from generated shapes: ``python -m ramanscout.sampling.learning NAME``."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy import ndimage

from ramanscout.sampling.learning.fit_slads import fit_slads
from ramanscout.sampling.learning.shapes import random_labels

WEIGHTS = Path(__file__).parents[1] / "weights"
SCOUT_STEPS = 68_000


def build_slads() -> None:
    rng = np.random.default_rng(0)
    # SLADS cannot tell a scene with specks from one without, so it learns from those without.
    labels = [ndimage.median_filter(random_labels(rng, (128, 128), 3), 5) for _ in range(16)]
    smooth = [
        ndimage.gaussian_filter(rng.random(3)[image], rng.uniform(0.5, 2)) for image in labels
    ]
    models = {"labels": asdict(fit_slads(labels)), "continuous": asdict(fit_slads(smooth[:8]))}
    (WEIGHTS / "slads.json").write_text(json.dumps(models, indent=1) + "\n")


def build_scout() -> None:
    from ramanscout.sampling.learning.fit_scout import fit_scout

    (WEIGHTS / "scout.onnx").write_bytes(fit_scout(SCOUT_STEPS))


if __name__ == "__main__":
    {"slads": build_slads, "scout": build_scout}[sys.argv[1]]()
