"""An oesophageal section with the tissue paper's six groups.

The spectra are simulated from the bands that the paper assigns to collagen, DNA and glycogen,
on a common protein and lipid ground. The haem of the lamina propria's capillaries is not from
the paper: without it, that group would be a plain mixture of two others. The spectra are for
learning and testing, and diagnose nothing.
"""

import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.dataset import Spectra
from ramanscout.virtual.ccd import Ccd, band_spectrum, shift_axis
from ramanscout.virtual.generated import FINE, GeneratedSpecimen, smooth_field

CLASS_NAMES = ("CaF2", "NSq", "BC/LP", "FCT", "HGD", "Fl")
"""Substrate, normal squamous, basal cells and lamina propria, fibrous connective tissue,
high-grade dysplasia, fluorescence."""
LASER_NM = 830.0
_SUBSTRATE, _SQUAMOUS, _BASAL, _FIBROUS, _DYSPLASIA, _FLUORESCENT = range(6)

_COMPONENTS = {
    "protein": [
        (621, 0.12, 12), (643, 0.14, 12), (758, 0.2, 14), (828, 0.12, 16), (853, 0.2, 16),
        (1003, 0.85, 9), (1032, 0.2, 12), (1127, 0.2, 16), (1208, 0.16, 14), (1250, 0.42, 50),
        (1340, 0.5, 36), (1449, 0.9, 30), (1606, 0.15, 18), (1657, 1.0, 40),
    ],
    "lipid": [
        (718, 0.25, 16), (1066, 0.3, 20), (1302, 0.65, 22), (1440, 1.0, 26), (1656, 0.5, 20),
    ],
    "collagen": [
        (815, 0.3, 18), (852, 0.75, 20), (940, 0.8, 26), (1003, 0.35, 10), (1036, 0.3, 16),
        (1261, 0.85, 44), (1312, 0.4, 26), (1453, 0.85, 28), (1659, 0.9, 44),
    ],
    "DNA": [
        (668, 0.2, 16), (728, 0.35, 14), (785, 1.0, 16), (1093, 0.45, 22), (1336, 0.5, 22),
        (1375, 0.4, 18), (1485, 0.5, 18), (1579, 0.6, 18),
    ],
    "glycogen": [
        (470, 1.0, 24), (577, 0.25, 20), (855, 0.5, 22), (944, 0.6, 24), (1036, 0.35, 22),
        (1088, 0.5, 24), (1135, 0.55, 22), (1338, 0.6, 30), (1467, 0.4, 26),
    ],
    "haem": [
        (665, 0.3, 14), (754, 1.0, 14), (1122, 0.5, 18), (1224, 0.8, 24), (1548, 0.8, 22),
        (1620, 0.9, 22),
    ],
    "CaF2": [(322, 1.0, 10)],
    "background": [(600, 1.0, 1900)],
    "fluorophore": [(1350, 1.0, 1100), (1180, 0.03, 70), (1370, 0.05, 60), (1530, 0.05, 70)],
}  # fmt: skip
_RECIPES = np.array([
    [0.00, 0.00, 0.00, 0.00, 0.00, 0.00, 3.0, 0.5, 0.0],
    [0.90, 0.15, 0.02, 0.07, 0.90, 0.02, 0.8, 2.0, 0.0],
    [0.85, 0.12, 0.36, 0.42, 0.08, 0.30, 0.8, 2.0, 0.0],
    [0.35, 0.06, 1.10, 0.04, 0.01, 0.02, 0.8, 2.4, 0.2],
    [1.00, 0.26, 0.06, 0.55, 0.02, 0.02, 0.8, 2.0, 0.0],
    [0.35, 0.06, 0.90, 0.04, 0.01, 0.02, 0.8, 2.4, 24.0],
])  # fmt: skip
_COUNTS_PER_S = 60.0
_PATIENT_SPREAD = 0.10
_LOCAL_SPREAD = 0.10


def tissue_specimen(shape: tuple[int, int] = (128, 128), seed: int = 0) -> GeneratedSpecimen:
    """One patient's section. Its layout and its make-up both follow from ``seed``."""
    rng = np.random.default_rng([830, seed])
    axis = shift_axis(LASER_NM, 290.0, 1800.0)
    patient = rng.lognormal(0, _PATIENT_SPREAD, _RECIPES.shape)
    thickness = np.exp(0.08 * smooth_field(shape, 50, rng))[..., None]
    local = np.stack([smooth_field(shape, 8, rng) for _ in _COMPONENTS], axis=-1)
    return GeneratedSpecimen(
        class_names=CLASS_NAMES,
        cells=_layers(shape, rng),
        axis=axis,
        laser_nm=LASER_NM,
        components=_COUNTS_PER_S * np.array([band_spectrum(axis, b) for b in _COMPONENTS.values()]),
        recipes=_RECIPES * patient,
        variation=thickness * np.exp(_LOCAL_SPREAD * local),
        transmissions=np.array([0.95, 0.72, 0.58, 0.66, 0.56, 0.62]),
        pixel_um=8.4,
        exposure_s=15.0,
        ccd=Ccd(dark_per_s=0.5, rays_per_s=0.004),
    )


def tissue_spectra(n: int = 6500, n_patients: int = 10, seed: int = 0) -> Spectra:
    """About ``n`` labelled spectra, with the patient of each in ``groups``."""
    first = 1000 * (seed + 1)
    parts = [
        tissue_specimen((96, 96), patient).labelled_spectra(n // n_patients, seed=patient)
        for patient in range(first, first + n_patients)
    ]
    return Spectra(
        np.concatenate([part.intensity for part in parts]),
        parts[0].axis,
        exposure_s=parts[0].exposure_s,
        laser_nm=LASER_NM,
        labels=np.concatenate([np.asarray(part.labels) for part in parts]),
        class_names=CLASS_NAMES,
        groups=np.repeat(np.arange(n_patients), [len(part) for part in parts]),
        source="simulated tissue spectra",
    )


def _layers(shape: tuple[int, int], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Epithelium over its basal layer, over connective tissue that holds glands."""
    size = max(shape)
    down = np.linspace(0, 1, shape[0] * FINE, dtype=np.float32)[:, None]
    depth = down + 0.035 * smooth_field(shape, 0.7 * size, rng, FINE)
    cells = np.full(depth.shape, _SUBSTRATE, np.uint8)
    for label, top in ((_SQUAMOUS, 0.12), (_BASAL, 0.33), (_FIBROUS, 0.45)):
        cells[depth > top] = label
    deep = depth > 0.52
    glands = smooth_field(shape, 0.45 * size, rng, FINE)
    low, high = np.quantile(glands[deep][::7], [0.13, 0.7])
    cells[deep & (glands > high)] = _DYSPLASIA
    cells[deep & (glands < low)] = _FLUORESCENT
    return cells
