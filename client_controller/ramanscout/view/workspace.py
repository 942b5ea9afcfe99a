"""One file in the view: its images and spectra, and the parts that work on it."""

from pathlib import Path

import numpy as np

from ramanscout.errors import InputError
from ramanscout.formats.labels_file import is_labels_file
from ramanscout.formats.outputs import check_output
from ramanscout.formats.regions import read_regions
from ramanscout.labels import NO_DATA
from ramanscout.mapping.cohort import MapFile
from ramanscout.mapping.training import exposures_of, labels_of
from ramanscout.report.score_images import pc_colours, quartile_overlay
from ramanscout.report.wording import percent
from ramanscout.spectra.preprocessing import Preprocessing
from ramanscout.spectra.quality import UNUSABLE, Flag, flag_levels
from ramanscout.view.actions import action, actions_of
from ramanscout.view.document import Document
from ramanscout.view.label_store import LabelStore
from ramanscout.view.labelling import Labelling, Pixel
from ramanscout.view.pictures import Json, class_picture, packed, value_picture
from ramanscout.view.scan_status import stored_status
from ramanscout.view.sidecars import Sidecars
from ramanscout.view.training import Training
from ramanscout.view.underlay import Underlay


class Workspace:
    """``folder`` takes what is made in the view, which by default lies beside the file."""

    def __init__(
        self,
        file: MapFile,
        *,
        preprocessing: Preprocessing | None = None,
        folder: Path | None = None,
        image: Path | None = None,
        model: Path | None = None,
    ) -> None:
        self._file, self._preprocessing = file, preprocessing
        self._document = Document(file, preprocessing)
        sidecars = Sidecars.of(file, folder)
        store = _open_labels(file, self._document, sidecars.labels)
        self.labels_path = store.path
        labelling = Labelling(lambda: self._document, store)
        underlay = Underlay(self._document.data, sidecars, image)
        self._training = Training(lambda: self._document, labelling, underlay, sidecars, model)
        self.actions = actions_of(self, labelling, underlay, self._training)

    @action
    def is_live(self) -> bool:
        return False

    @action
    def describe(self, refresh: bool = False) -> Json:
        document = self._latest() if refresh else self._document
        data, scan = document.data, document.scan
        return {
            "name": self._file.path.name,
            "shape": document.shape,
            "has_grid": data.shape is not None,
            "pixel_size_um": data.pixel_size_um if data.shape else None,
            "n_spectra": len(data),
            "axis": data.axis,
            "axis_unit": data.axis_unit,
            "measured": packed(document.rows >= 0),
            "is_scan": scan is not None,
            "simulated": bool(scan and scan.setup.detector.get("simulated")),
            "has_file_labels": data.labels is not None,
            "has_model": self._training.has_model,
        }

    @action
    def scan_status(self) -> Json | None:
        scan = self._document.scan
        return stored_status(scan) if scan else None

    @action
    def spectrum(self, pixel: Pixel) -> Json:
        document = self._document
        if pixel < len(document.rows) and document.rows[pixel] < 0:
            document = self._latest()
        if pixel >= len(document.rows) or (row := int(document.rows[pixel])) < 0:
            raise InputError("No spectrum was measured there. Pick another pixel.")
        data, raw = document.data, document.data.block[row : row + 1]
        exposure_s = exposures_of(data, slice(row, row + 1))
        return {
            "pixel": pixel,
            "index": row,
            "raw": raw[0],
            "exposure_s": None if exposure_s is None else exposure_s[0],
        } | _processed(document, raw)

    @action
    def band_image(self, band: tuple[float, float] | None = None, processed: bool = False) -> Json:
        document = self._latest()
        if band is None:
            return value_picture(document.total_counts, "Counts in all bands")
        if processed:
            return value_picture(document.processed_in(band), "Mean processed intensity")
        return value_picture(document.counts_in(band), "Counts in the band")

    @action
    def file_labels(self) -> Json:
        labels, _, names = labels_of(self._document.data, None)
        image = self._document.image(np.where(labels < 0, NO_DATA, labels), NO_DATA)
        return class_picture(image, names)

    @action
    def components(self) -> list[Json]:
        document = self._latest()
        found = document.exploration
        return [
            {
                "axis": found.axis,
                "loading": loading,
                "explained": percent(found.explained[pc]),
                "colours": pc_colours(pc),
                "rgba": packed(quartile_overlay(document.image(found.scores[:, pc], np.nan), pc)),
            }
            for pc, loading in enumerate(found.loadings)
        ]

    def _latest(self) -> Document:
        """Reading a running scan takes time from it, so it is done only when the user asks."""
        if self._document.growing:
            self._document = Document(self._file, self._preprocessing)
        return self._document


def _processed(document: Document, raw: np.ndarray) -> Json:
    data, flags = document.data, np.zeros(1, np.uint8)
    bands = document.bands
    counts = np.ascontiguousarray(raw[:, bands], np.float32)
    if not np.isfinite(counts).all():
        return {"fault": "it has gaps"}
    flag_levels(counts, data.saturation, flags)
    if flags[0] & UNUSABLE:
        return {"fault": "it is saturated" if flags[0] & Flag.SATURATED else "it is empty"}
    steps = document.preprocessing.steps(counts[0], data.axis[bands])
    return {"axis": steps.axis, "baseline": steps.baseline, "processed": steps.processed}


def _open_labels(file: MapFile, document: Document, default: Path) -> LabelStore:
    """Go on with the view's own file. Labels in any other format are copied, never changed."""
    shape, given = document.label_shape, file.labels
    names = document.scan.class_names if document.scan else ()
    if given is None or _is_own(given):
        return LabelStore(check_output(given or default, [file.path]), shape, names)
    regions = read_regions(given, shape, pixels=document.data.pixels, image_shape=file.labels_shape)
    if default.exists():
        raise InputError(
            f"{default} already holds labels for this file. Drop --labels to go on with them, "
            f"or give another --out to start again from {given}."
        )
    store = LabelStore(default, shape)
    store.replace(regions.labels.ravel(), regions.class_names)
    return store


def _is_own(path: Path) -> bool:
    return path.suffix.lower() == ".json" and (not path.exists() or is_labels_file(path))
