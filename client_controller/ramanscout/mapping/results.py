"""Writing what explore, train and classify found: figures to look at, and data to go on with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ramanscout.classify.model import Model
from ramanscout.formats.class_images import label_names, write_class_image
from ramanscout.formats.grids import overview_on_grid, to_image
from ramanscout.formats.images import as_bytes, read_image, write_ome_tiff
from ramanscout.formats.labels_file import write_labels
from ramanscout.formats.regions import Regions
from ramanscout.formats.tables import write_csv
from ramanscout.labels import NO_DATA
from ramanscout.mapping.classification import ClassMap
from ramanscout.mapping.explore import Clusters, Exploration
from ramanscout.mapping.training import LabelledSet, labels_of
from ramanscout.report import chemometric_figures, component_figures
from ramanscout.report.canvas import save_figure
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.quality import Flag, count_flags


def write_exploration(folder: Path, exploration: Exploration, data: Spectra) -> list[Path]:
    names = [f"PC {pc + 1}" for pc in range(len(exploration.loadings))]
    figures = {
        "components.png": component_figures.pc_images(exploration, data),
        "scatter.png": component_figures.score_scatter(exploration),
    }
    if data.shape:
        figures["overlay.png"] = component_figures.pc_overlay(exploration, data)
    written = [*_save(folder, figures), folder / "loadings.csv"]
    table = np.column_stack([exploration.axis, exploration.loadings.T])
    write_csv(written[-1], [exploration.axis_unit, *names], table.tolist())
    if data.shape:
        planes = np.moveaxis(to_image(data, exploration.scores, np.nan), -1, 0)
        written.append(folder / "scores.ome.tif")
        write_ome_tiff(written[-1], planes, names, data.pixel_size_um)
    else:
        written.append(folder / "scores.csv")
        _write_per_spectrum(written[-1], data, dict(zip(names, exploration.scores.T, strict=True)))
    return written


def write_clusters(folder: Path, clusters: Clusters, data: Spectra) -> list[Path]:
    """The typical spectra of each cluster, as labels that ``train`` reads."""
    names = [f"cluster {number + 1}" for number in range(len(clusters.examples))]
    typical, path = np.where(clusters.typical, clusters.labels, -1), folder / "clusters.json"
    labels = to_image(data, typical, -1) if data.shape else typical
    write_labels(path, labels, names, model_labelled=True)
    if not data.shape:
        return [path]
    image = to_image(data, np.where(clusters.labels < 0, NO_DATA, clusters.labels), NO_DATA)
    figure = chemometric_figures.class_image(image, names, data.pixel_size_um)
    return [path, *_save(folder, {"clusters.png": figure})]


def write_model_figures(folder: Path, model: Model, labelled: LabelledSet) -> list[Path]:
    middling = np.argsort(np.ptp(model.class_counts, axis=1))[len(model.classes) // 2]
    spectra = labelled.data.intensity[labelled.labels == middling]
    example = spectra[np.isfinite(spectra).sum(axis=1).argmax()][model.bands]
    figures = {
        "preprocessing.png": chemometric_figures.preprocessing_steps(
            model.preprocessing, example, model.axis[model.bands], model.axis_unit
        ),
        "lda-plane.png": chemometric_figures.lda_plane(model),
        "class-means.png": chemometric_figures.class_means(model),
        "loadings.png": chemometric_figures.discriminant_loadings(model),
    }
    return _save(folder, figures)


def true_labels(model: Model, data: Spectra, regions: Regions) -> NDArray[np.int64]:
    """Each spectrum's class by ``regions``: -1 if none, one past the last if not the model's."""
    labels, _, names = labels_of(data, regions)
    index = {name.casefold(): label for label, name in enumerate(model.class_names)}
    return np.array([*(index.get(name.casefold(), len(index)) for name in names), -1])[labels]


def summarise(
    model: Model, data: Spectra, result: ClassMap, truth: NDArray[np.int64] | None
) -> dict[str, Any]:
    names = label_names(model.class_names).values()
    agreement = None
    if truth is not None and (tested := (truth >= 0) & (result.labels != NO_DATA)).any():
        agreement = float(np.mean(result.labels[tested] == truth[tested]))
    return {
        "n_spectra": len(data),
        "shape": data.shape,
        "pixel_size_um": data.pixel_size_um,
        "counts": dict(zip(names, result.counts(len(model.classes)).tolist(), strict=True)),
        "flags": count_flags(result.flags),
        "drift": result.drift.shift if result.drift.measurable else None,
        "agreement": agreement,
        "notes": result.notes,
    }


def output_stems(paths: Sequence[Path]) -> list[str]:
    """A name for each file's results. Files of one name also get their folder's, then a number."""
    stems = [path.stem for path in paths]
    if len(set(map(str.casefold, stems))) < len(paths):
        stems = [f"{path.resolve().parent.name}-{path.stem}" for path in paths]
    if len(set(map(str.casefold, stems))) < len(paths):
        stems = [f"{number}-{path.stem}" for number, path in enumerate(paths, 1)]
    return stems


def write_class_map(
    stem: Path,
    model: Model,
    data: Spectra,
    result: ClassMap,
    truth: NDArray[np.int64] | None = None,
    image: Path | None = None,
    table: bool = False,
) -> list[Path]:
    """Files named ``stem`` plus an ending. Spectra without a grid always get the table."""
    written = []

    def path(ending: str) -> Path:
        written.append(stem.with_name(stem.name + ending))
        return written[-1]

    if table or data.shape is None:
        _write_per_spectrum(path("-classes.csv"), data, _columns(model, result))
    if data.shape is None:
        return written
    labels = to_image(data, result.labels, NO_DATA)
    write_class_image(path("-classes.ome.tif"), labels, model.class_names, data.pixel_size_um)
    planes = (to_image(data, v, np.nan) for v in (result.confidence, result.integrated_intensity))
    names = ["confidence", "integrated intensity"]
    write_ome_tiff(path("-confidence.ome.tif"), planes, names, data.pixel_size_um)
    shown = (
        labels,
        model.class_names,
        data.pixel_size_um,
        None if truth is None else to_image(data, truth, -1),
    )
    save_figure(path("-classes.png"), chemometric_figures.class_image(*shown))
    zoom = max(1, 1200 // max(data.shape))
    beneath = overview_on_grid(data, zoom) if image is None else as_bytes(read_image(image))
    if beneath is not None:
        save_figure(path("-overlay.png"), chemometric_figures.class_image(*shown, beneath))
    return written


def _columns(model: Model, result: ClassMap) -> dict[str, NDArray[Any]]:
    names = label_names(model.class_names)
    flags = [(Flag(bits).name or "").lower().replace("|", " ") for bits in range(1 << len(Flag))]
    return {
        "class": np.array([names[k] for k in sorted(names)], object)[result.labels - NO_DATA],
        "confidence": result.confidence,
        "integrated_intensity": result.integrated_intensity,
        "flags": np.array(flags, object)[result.flags],
    }


def _write_per_spectrum(path: Path, data: Spectra, columns: Mapping[str, NDArray[Any]]) -> None:
    places: dict[str, NDArray[Any]] = {"index": np.arange(len(data))}
    if data.pixels is not None:
        places |= dict(zip(("row", "col"), data.pixels.T, strict=True))
    if data.positions_um is not None:
        places |= dict(zip(("x_um", "y_um"), data.positions_um.T, strict=False))
    columns = places | dict(columns)
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def _save(folder: Path, figures: Mapping[str, Figure]) -> list[Path]:
    for name, figure in figures.items():
        save_figure(folder / name, figure)
    return [folder / name for name in figures]
