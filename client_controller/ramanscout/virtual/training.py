"""A classifier for a virtual specimen, and the true class image to judge its scans by."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.examples import prepare
from ramanscout.classify.fitting import fit_model
from ramanscout.classify.model import Model
from ramanscout.classify.recipe import Recipe
from ramanscout.formats.model_file import save_model
from ramanscout.formats.outputs import atomic_write
from ramanscout.labels import NO_DATA
from ramanscout.mapping.explore import explore, suggest_clusters
from ramanscout.spectra.dataset import Spectra
from ramanscout.virtual.generated import GeneratedSpecimen
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.replay import ReplayedSpecimen
from ramanscout.virtual.stage import Choice
from ramanscout.virtual.tissue import tissue_spectra

N_TRAINING = 500
N_TRAINING_FRAMES = 30
N_CLUSTERS = 3
_TRAINING_SEED = 2**32
"""Of the training powder, which is thus never the one that is scanned."""


def write_model_and_truth(choice: Choice, model_path: Path, truth_path: Path) -> None:
    specimen = choice.stage().specimen
    if isinstance(specimen, ReplayedSpecimen):
        model = map_model(specimen, choice.seed)
        truth = classify_every_pixel(specimen, model)
    else:
        assert isinstance(specimen, GeneratedSpecimen)
        model = tissue_model() if choice.specimen == "tissue" else particle_model()
        truth = specimen.labels
    with atomic_write(truth_path, protect=False) as temporary:
        np.save(temporary, truth)
    save_model(model, model_path)


def particle_model(brightness: float = 1.0) -> Model:
    """As in the paper: 500 spectra of 30 frames each, from another sample of the powder."""
    powder = particle_specimen(seed=_TRAINING_SEED, brightness=brightness)
    return _fit(Recipe.lda_svm(), powder.labelled_spectra(N_TRAINING, N_TRAINING_FRAMES))


def tissue_model() -> Model:
    """As in the paper, 6,500 spectra; here they come from ten other patients."""
    return _fit(Recipe.pca_lda(), tissue_spectra())


def map_model(specimen: ReplayedSpecimen, seed: int = 0) -> Model:
    """Trained on some of the map's own pixels, by its labels or else by clustering them."""
    recorded, rng = specimen.recorded, np.random.default_rng(seed)
    labels, names = recorded.labels, recorded.class_names
    if labels is None:
        labels = suggest_clusters(explore(recorded), N_CLUSTERS).labels
        names = tuple(f"cluster {number + 1}" for number in range(N_CLUSTERS))
    present = np.unique(labels[labels >= 0])
    each = N_TRAINING // len(present)
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == k))[:each] for k in present])
    training = Spectra(
        recorded.block[rows],
        recorded.axis,
        recorded.axis_unit,
        exposure_s=specimen.exposure_s,
        labels=np.searchsorted(present, labels[rows]),
        class_names=tuple(names[k] if names else f"class {k}" for k in present),
    )
    return _fit(Recipe.lda_svm(), training)


def classify_every_pixel(specimen: ReplayedSpecimen, model: Model) -> NDArray[np.int64]:
    reader = model.reader(specimen.axis, saturation=specimen.saturation)
    chunks = specimen.recorded.chunks()
    labels = np.concatenate([reader.assess(part, specimen.exposure_s).labels for _, part in chunks])
    return np.where(specimen.index >= 0, labels[specimen.index], NO_DATA)


def _fit(recipe: Recipe, data: Spectra) -> Model:
    assert data.labels is not None
    examples = prepare(
        data.intensity, data.labels, recipe.preprocessing,
        axis=data.axis, exposure_s=data.exposure_s, groups=data.groups,
    )  # fmt: skip
    return fit_model(recipe, examples, data.axis_unit, data.class_names)
