"""Sections that the reports of scans and of classified maps share."""

from collections.abc import Sequence
from importlib import metadata

import numpy as np
from numpy.typing import NDArray

from ramanscout import __version__
from ramanscout.classify.model import Model
from ramanscout.formats.class_images import label_names
from ramanscout.formats.describe import describe_model
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.mapping.training import exposures_of
from ramanscout.report import chemometric_figures
from ramanscout.report.canvas import PixelSize
from ramanscout.report.page import Picture, Section, Table
from ramanscout.report.particles import Particles, find_particles, size_histogram
from ramanscout.report.style import class_colour
from ramanscout.report.wording import interval, percent, readable
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.quality import count_flags

_FLAG_MEANINGS = {
    "saturated": "Saturated: left out",
    "empty": "Empty: left out",
    "non_finite": "Not finite: left out",
    "cosmic_ray": "Cosmic ray: mended",
}
_MOST_UNKNOWN = 0.02
"""More than this is no longer the classifier's false alarms."""


def fractions_table(
    fractions: NDArray[np.float64], class_names: Sequence[str], area_um2: float | None
) -> Table:
    """``fractions`` has value, low and high for each class and then for unknown."""
    names = [*class_names, "unknown"]
    rows = [
        (name, value, low, high, area_um2 and value * area_um2)
        for name, (value, low, high) in zip(names, fractions.tolist(), strict=True)
    ]
    n_shown = 4 if area_um2 else 3
    shown = [
        (n, percent(v), interval(low, high), f"{area or 0:,.0f}") for n, v, low, high, area in rows
    ]
    return Table(
        "area_fractions", ("class", "fraction", "low", "high", "area_um2"), rows,
        ("Class", "Area fraction", "95% interval", "Area (µm²)")[:n_shown],
        [row[:n_shown] for row in shown],
        [class_colour(label) for label in (*range(len(class_names)), UNKNOWN)],
    )  # fmt: skip


def particles_section(
    labels: NDArray[np.integer],
    class_names: Sequence[str],
    pixel_size_um: PixelSize,
    measured: NDArray[np.bool_] | None = None,
    remark: str = "",
) -> Section:
    particles, names = find_particles(labels, pixel_size_um, measured), label_names(class_names)
    unit = "µm" if pixel_size_um else "pixels"
    text = (
        "A particle is a connected patch of one class, so those that touch count as one. Sizes are "
        "diameters of circles of equal area, of the particles that the edge does not cut. "
    )
    if particles.background is not None:
        text += f"“{names[particles.background]}” spans the map, and is taken as the background. "
    tables = [_size_table(particles, names, unit), _particle_list(particles, names, unit)]
    pictures = []
    if not particles.cut_off.all():
        pictures = [
            Picture.of(
                size_histogram(particles, class_names, unit),
                "Particle sizes",
                "Of whole particles.",
            )
        ]
    return Section("Particles", text + remark, tables, pictures)


def _size_table(particles: Particles, names: dict[int, str], unit: str) -> Table:
    present = [k for k in names if k != particles.background and (k >= 0 or k in particles.labels)]
    rows, shown = [], []
    for label in present:
        own = particles.labels == label
        whole = particles.diameters[own & ~particles.cut_off]
        counts = int(own.sum()), int(own.sum()) - len(whole)
        sizes = np.percentile(whole, [10, 50, 90, 100]).tolist() if len(whole) else [None] * 4
        rows.append((names[label], *counts, *sizes))
        rounded = [f"{size:.3g}" if size else "-" for size in sizes]
        shown.append((names[label], *(f"{count:,}" for count in counts), *rounded))
    marks = ("D10", "D50", "D90", "Largest")
    columns = [f"{mark.lower()}_{unit.replace('µ', 'u')}" for mark in marks]
    titles = ("Class", "Particles", "Cut by edge", *(f"{mark} ({unit})" for mark in marks))
    header, colours = ("class", "count", "cut_by_edge", *columns), list(map(class_colour, present))
    return Table("particle_sizes", header, rows, titles, shown, colours)


def _particle_list(particles: Particles, names: dict[int, str], unit: str) -> Table:
    suffix = unit.replace("µ", "u")
    lengths = (*particles.centres.T, particles.diameters, particles.areas)
    columns = [length.round(3) for length in lengths] + [particles.cut_off, particles.n_measured]
    header = (
        "class", f"x_{suffix}", f"y_{suffix}", f"diameter_{suffix}",
        "area_um2" if suffix == "um" else "area_pixels", "cut_by_edge", "pixels_measured",
    )  # fmt: skip
    classes = [names[label] for label in particles.labels.tolist()]
    return Table(
        "particles", header, list(zip(classes, *(c.tolist() for c in columns), strict=True))
    )


def quality_table(flags: NDArray[np.integer], labels: NDArray[np.integer] | None) -> Table:
    counts = {_FLAG_MEANINGS[name]: count for name, count in count_flags(flags).items()}
    if labels is not None:
        counts["Unknown: like no class"] = int((labels == UNKNOWN).sum())
    rows = [(name, count, count / max(len(flags), 1)) for name, count in counts.items()]
    shown = [(name, f"{count:,}", percent(share)) for name, count, share in rows]
    return Table(
        "quality", ("finding", "spectra", "share"), rows, ("Finding", "Spectra", "Share"), shown
    )


def quality_cautions(labels: NDArray[np.integer]) -> list[str]:
    remedies = {
        UNKNOWN: "resemble no class. Look at them: the model may lack a class.",
        NO_DATA: "were saturated, empty or not finite, and were left out.",
    }
    shares = {label: np.mean(labels == label) if len(labels) else 0 for label in remedies}
    return [
        f"{percent(s)} of the spectra {remedies[k]}" for k, s in shares.items() if s > _MOST_UNKNOWN
    ]


def classifier_section(model: Model, data: Spectra, labels: NDArray[np.integer]) -> Section:
    """The model, and how it sees a sample of these spectra."""
    figures, rows = chemometric_figures, np.flatnonzero(labels != NO_DATA)
    rows = rows[:: len(rows) // 1500 + 1]
    reader = model.reader(data.axis, saturation=data.saturation, resample=True)
    found = reader.assess(data.block[rows], exposures_of(data, rows))
    bright = rows[np.argsort(np.nan_to_num(found.integrated_intensity))[len(rows) * 9 // 10]]
    spectrum = data.block[bright : bright + 1][0]
    steps = figures.preprocessing_steps(model.preprocessing, spectrum, data.axis, data.axis_unit)
    pictures = [
        Picture.of(
            figures.lda_plane(model, found.scores),
            "Discriminant plane",
            "Training spectra in colour, and a sample of the measured ones in grey.",
        ),
        Picture.of(steps, "Preprocessing", "Shown on one of the brighter spectra."),
        Picture.of(figures.class_means(model), "Class means", "Of the training spectra."),
        Picture.of(figures.discriminant_loadings(model), "Loadings", "What tells classes apart."),
    ]
    facts = Table.of_facts("classifier", readable(describe_model(model)))
    text = "Its error is the share of its training spectra that cross-validation got wrong."
    return Section("Classifier", text, [facts], pictures)


def versions_table(at_measurement: dict[str, str]) -> Table:
    libraries = ", ".join(
        f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "numba")
    )
    now = ("this report", f"RamanScout {__version__} with {libraries}")
    return Table.of_facts("versions", [*at_measurement.items(), now])
