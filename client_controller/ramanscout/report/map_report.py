"""The report of a map, or of any other set of spectra that was measured in full."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ramanscout.classify.model import Model
from ramanscout.formats.class_images import label_names
from ramanscout.formats.describe import describe_spectra
from ramanscout.formats.grids import overview_on_grid, to_image
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.mapping.classification import ClassMap, classify_map, in_model_unit
from ramanscout.mapping.explore import Exploration, explore
from ramanscout.report import component_figures, scan_figures, sections
from ramanscout.report.chemometric_figures import class_image
from ramanscout.report.fractions import area_fractions
from ramanscout.report.page import Picture, Report, Section, Table
from ramanscout.report.spectra_figures import spectra_plot
from ramanscout.report.style import class_colour
from ramanscout.report.wording import percent, plain, readable
from ramanscout.spectra.dataset import Spectra

_LEAST_FOR_PCA = 8


def map_report(data: Spectra, model: Model | None, resample: bool = False) -> Report:
    facts = describe_spectra(data)
    grid = f"on a grid of {data.shape[0]} x {data.shape[1]}" if data.shape else "without a grid"
    headlines = [("Spectra", f"{len(data):,}", f"of {len(data.axis):,} bands")]
    cautions, found = facts.pop("notices"), None
    parts: list[Section] = []
    if model is not None:
        found = classify_map(model, data, resample)
        data = in_model_unit(data, model)
        headlines += _headlines(found, model)
        cautions += [*sections.quality_cautions(found.labels), *found.notes]
        parts += _classified(data, model, found)
    else:
        spectra = Picture.of(spectra_plot(data), "Spectra", "A sample, as measured.")
        parts.append(Section("Spectra", pictures=[spectra]))
    usable = len(data) if found is None else np.count_nonzero(found.labels != NO_DATA)
    settings = model.preprocessing if model else None
    exploration = explore(data, preprocessing=settings) if usable >= _LEAST_FOR_PCA else None
    if exploration:
        parts.append(_components(data, exploration, found))
    if judged := found or exploration:
        quality = sections.quality_table(judged.flags, found.labels if found else None)
        parts.append(Section("Quality", tables=[quality]))
    recorded = [(name, plain(value)) for name, value in data.metadata.get("settings", {}).items()]
    measurement = Table.of_facts("settings", readable(facts | {"file": None}) + recorded)
    parts += [
        Section("Settings", _calibration(found), [measurement]),
        Section("Versions", tables=[sections.versions_table({})]),
    ]
    subtitle = f"{facts['format'] or 'Spectra'}, {grid}."
    return Report(Path(data.source).name or "Spectra", subtitle, headlines, cautions, parts)


def _headlines(found: ClassMap, model: Model) -> Iterator[tuple[str, str, str]]:
    yield "Unknown", percent(float(np.mean(found.labels == UNKNOWN))), "like no class"
    yield "Left out", percent(float(np.mean(found.labels == NO_DATA))), "unusable spectra"
    yield "Classifier's error", percent(model.error), "on its training spectra"


def _classified(data: Spectra, model: Model, found: ClassMap) -> Iterator[Section]:
    if data.shape is None:
        yield _counts(model, found)
    else:
        labels, size = to_image(data, found.labels, NO_DATA), data.pixel_size_um
        area_um2 = size and np.count_nonzero(labels != NO_DATA) * size[0] * size[1]
        fractions = area_fractions(labels, len(model.class_names))
        text = (
            "Shares of the usable pixels. The intervals are for the specimen of which this map is "
            "a sample, judged by how much its parts differ. The classifier's error comes on top."
        )
        table = sections.fractions_table(fractions, model.class_names, area_um2)
        yield Section("Area fractions", text, [table])
        yield Section("Maps", pictures=list(_maps(data, model, found)))
        yield sections.particles_section(labels, model.class_names, size)
    if (found.labels != NO_DATA).any():
        yield sections.classifier_section(model, data, found.labels)


def _counts(model: Model, found: ClassMap) -> Section:
    names = label_names(model.class_names)
    counts = {label: int((found.labels == label).sum()) for label in names}
    rows = [(names[label], n, n / len(found.labels)) for label, n in counts.items()]
    shown = [(name, f"{count:,}", percent(share)) for name, count, share in rows]
    header, titles = ("class", "spectra", "share"), ("Class", "Spectra", "Share")
    table = Table("classes", header, rows, titles, shown, list(map(class_colour, names)))
    return Section("Classes", "Without a grid there are no areas, only counts.", [table])


def _maps(data: Spectra, model: Model, found: ClassMap) -> Iterator[Picture]:
    labels, names, size = (
        to_image(data, found.labels, NO_DATA),
        model.class_names,
        data.pixel_size_um,
    )
    yield Picture.of(scan_figures.class_map(labels, names, size), "Classes", "Model-labelled.")
    beneath = overview_on_grid(data, max(800 // max(labels.shape), 1))
    if beneath is not None:
        figure = class_image(labels, names, size, beneath=beneath)
        yield Picture.of(figure, "Over the white-light image", "Placed by the stage positions.")
    intensity = to_image(data, found.integrated_intensity, np.nan)
    figure = scan_figures.weighted_classes(labels, intensity, names, size)
    caption = "Brightness follows each spectrum's integrated intensity."
    yield Picture.of(figure, "Classes weighted by intensity", caption)
    confidence = np.where(labels >= 0, to_image(data, found.confidence, np.nan), np.nan)
    figure = scan_figures.value_map(confidence, "Confidence", size, (0.5, 1), "cividis_r")
    yield Picture.of(figure, "Confidence", "White where the class is unknown or there is no data.")
    if data.labels is not None and set(data.class_names) <= set(names):
        as_model = np.array([*map(names.index, data.class_names), -1])[data.labels]
        figure = class_image(labels, names, size, truth=to_image(data, as_model, -1))
        caption = "Black where the file's own label differs."
        yield Picture.of(figure, "Against the file's labels", caption)


def _components(data: Spectra, exploration: Exploration, found: ClassMap | None) -> Section:
    figures = component_figures
    caption = "The lowest and highest quarter of the scores are coloured, as in the loadings."
    pictures = [
        Picture.of(figures.pc_images(exploration, data), "Components", caption * bool(data.shape))
    ]
    if data.shape:
        overlay = figures.pc_overlay(exploration, data)
        pictures.append(Picture.of(overlay, "Score images overlaid", "PC 1 is uppermost."))
    scatter = figures.score_scatter(exploration, found.labels if found else None)
    pictures.append(Picture.of(scatter, "Scores", "Coloured by class." if found else ""))
    return Section("Principal components", pictures=pictures)


def _calibration(found: ClassMap | None) -> str:
    text = "The axis is as the instrument's software calibrated it."
    if found is not None and found.drift.measurable and not found.drift.significant:
        text += " Its bands show no shift against the model's."
    return text
