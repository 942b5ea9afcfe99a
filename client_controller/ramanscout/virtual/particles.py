"""Round particles of two polymorphs on a quartz slide. All spectra are simulated."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.virtual.ccd import band_spectrum, shift_axis
from ramanscout.virtual.generated import FINE, GeneratedSpecimen, smooth_field

CLASS_NAMES = ("quartz", "form I", "form II")
LASER_NM = 785.0
AXIS = shift_axis(LASER_NM, 200.0, 1850.0)
COVER = 0.46
RADIUS_PIXELS = (8.5, 14.0)

# The two forms share their strong bands, moved by a few cm-1, and differ in the weak ones.
_FORM_I = [
    (276, 0.22, 16), (424, 0.30, 12), (528, 0.18, 11), (628, 0.25, 10), (676, 0.42, 10),
    (718, 0.34, 11), (822, 0.20, 12), (878, 0.12, 13), (1021, 0.55, 9), (1038, 1.0, 9),
    (1136, 0.16, 12), (1192, 0.24, 12), (1312, 0.14, 16), (1438, 0.38, 15), (1574, 0.20, 10),
    (1594, 0.44, 10), (1752, 0.12, 14),
]  # fmt: skip
_FORM_II = [
    (290, 0.18, 16), (421, 0.33, 12), (535, 0.14, 11), (628, 0.22, 10), (679, 0.40, 10),
    (722, 0.42, 11), (816, 0.22, 12), (866, 0.15, 13), (1028, 0.80, 9), (1039, 0.82, 9),
    (1134, 0.15, 12), (1186, 0.22, 12), (1326, 0.16, 16), (1442, 0.36, 15), (1576, 0.24, 10),
    (1592, 0.42, 10), (1750, 0.13, 14),
]  # fmt: skip
_QUARTZ = [(430, 1.0, 170), (490, 0.5, 22), (604, 0.28, 26), (800, 0.3, 60), (1060, 0.14, 70)]
_FLUORESCENCE = [(500, 1.0, 2200)]


def particle_specimen(
    shape: tuple[int, int] = (128, 128), seed: int = 0, brightness: float = 1.0
) -> GeneratedSpecimen:
    """A powder like the one in the sparse-sampling paper, with particles 25 um across."""
    rng = np.random.default_rng(seed)
    pure = [band_spectrum(AXIS, bands) for bands in (_QUARTZ, _FORM_I, _FORM_II, _FLUORESCENCE)]
    focus = np.exp(0.05 * smooth_field(shape, 40, rng))
    impurity = np.exp(0.25 * smooth_field(shape, 25, rng))
    return GeneratedSpecimen(
        class_names=CLASS_NAMES,
        cells=_scatter_particles(shape, rng),
        axis=AXIS,
        laser_nm=LASER_NM,
        components=brightness * np.array(pure),
        recipes=np.array([[420.0, 0, 0, 120], [0, 1500, 0, 700], [0, 0, 1400, 900]]),
        variation=np.stack([focus, focus, focus, impurity], axis=-1),
        transmissions=np.array([0.92, 0.35, 0.35]),
        pixel_um=1.2,
        exposure_s=0.5,
    )


def _scatter_particles(shape: tuple[int, int], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Drop discs of the two forms in turn, overlapping a little, until they cover enough."""
    cells = np.zeros((shape[0] * FINE, shape[1] * FINE), np.uint8)
    scale = min(1.0, max(shape) / 64)
    placed = np.empty((0, 3))
    covered = 0
    while covered < COVER * cells.size:
        radius = rng.uniform(*RADIUS_PIXELS) * FINE * scale
        row, col = rng.uniform(0, cells.shape)
        gaps = np.hypot(placed[:, 0] - row, placed[:, 1] - col) / (placed[:, 2] + radius)
        if (gaps < 0.8).any() and rng.random() > 0.01:
            continue
        top, left = max(int(row - radius), 0), max(int(col - radius), 0)
        window = cells[top : int(row + radius) + 2, left : int(col + radius) + 2]
        down, across = np.ogrid[top : top + window.shape[0], left : left + window.shape[1]]
        disc = np.hypot(down - row, across - col) < radius
        covered += int(np.count_nonzero(window[disc] == 0))
        window[disc] = 1 + len(placed) % 2
        placed = np.vstack([placed, (row, col, radius)])
    return cells
