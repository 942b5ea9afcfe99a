"""Applying a model to a whole map, streamed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve

from ramanscout.classify.drift import Drift, measure_drift
from ramanscout.classify.model import Assessment, Model, Reader
from ramanscout.errors import InputError
from ramanscout.formats.reading import to_raman_shift
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.mapping.cleaning import MapCleaner
from ramanscout.mapping.parallel import for_each_chunk
from ramanscout.mapping.training import exposures_of
from ramanscout.spectra.axes import matching_bands
from ramanscout.spectra.cosmic_rays import spread_rows
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.noise import Floats

CORRECTED_DRIFT_BANDS = 0.5
"""A smaller shift may be chemistry: bands also move with stress, water and temperature."""
_SECOND_LOOK = 256


@dataclass(frozen=True, eq=False)
class ClassMap:
    """A result for each spectrum, in few bytes, so that memory hardly grows with the map."""

    labels: NDArray[np.int16]
    """Index into the model's classes, ``UNKNOWN`` or ``NO_DATA``."""
    confidence: Floats
    integrated_intensity: Floats
    flags: NDArray[np.uint8]
    drift: Drift
    notes: tuple[str, ...]

    def counts(self, n_classes: int) -> NDArray[np.int64]:
        """Spectra in each class, then unknown ones, then unusable ones."""
        counts = np.bincount(self.labels - NO_DATA, minlength=n_classes - NO_DATA)
        return np.r_[counts[-NO_DATA:], counts[UNKNOWN - NO_DATA], counts[0]]

    def _store(self, rows: slice | NDArray[np.intp], found: Assessment) -> None:
        self.labels[rows], self.confidence[rows] = found.labels, found.confidence
        self.integrated_intensity[rows], self.flags[rows] = found.integrated_intensity, found.flags


def classify_map(
    model: Model, data: Spectra, resample: bool = False, correct_drift: bool = True
) -> ClassMap:
    """Classify every spectrum on all cores, reading a chunk at a time."""
    try:
        data = in_model_unit(data, model)
        reader, drift, notes = _reader(model, data, resample, correct_drift)
    except InputError as error:
        raise InputError(f"{data.source or 'The map'}: {error}") from None
    n = len(data)
    result = ClassMap(
        np.empty(n, np.int16),
        np.empty(n, np.float32),
        np.empty(n, np.float32),
        np.empty(n, np.uint8),
        drift,
        notes,
    )

    def classify(rows: slice) -> None:
        result._store(rows, reader.assess(data.block[rows], exposures_of(data, rows)))

    for_each_chunk(data, classify)
    _look_again(result, reader, data)
    return result


def in_model_unit(data: Spectra, model: Model) -> Spectra:
    """The same spectra with their axis in the unit of the model's."""
    if data.axis_unit == model.axis_unit:
        return data
    if model.axis_unit == "cm-1":
        return to_raman_shift(data)
    if model.axis_unit == "pixel" and len(data.axis) == len(model.axis):
        return replace(data, axis=model.axis)  # trained on bare arrays: band for band
    raise InputError(f"its axis is in {data.axis_unit} but the model's is in {model.axis_unit}.")


def _reader(
    model: Model, data: Spectra, resample: bool, correct_drift: bool
) -> tuple[Reader, Drift, tuple[str, ...]]:
    drift = measure_drift(model, data.block[spread_rows(len(data), 200)], data.axis, resample)
    drifted = drift.significant and abs(drift.shift_bands) >= CORRECTED_DRIFT_BANDS
    notes = []
    if matching_bands(data.axis, model.axis[model.bands]) is None:
        notes.append("Resampled onto the model's axis by linear interpolation.")
    if drifted:
        outcome = "this was corrected" if correct_drift else "this was NOT corrected"
        notes.append(f"Bands lie {drift.shift:+.2f} {model.axis_unit} from the model's; {outcome}.")
    shift = drift.shift if drifted and correct_drift else 0.0
    reader = model.reader(data.axis, saturation=data.saturation, shift=shift, resample=resample)
    return reader, drift, tuple(notes)


def _look_again(result: ClassMap, reader: Reader, data: Spectra) -> None:
    """A lone unknown pixel may owe that to a ray which only the rest of the map can expose."""
    unknown = np.flatnonzero(result.labels == UNKNOWN)
    if data.shape is None or data.pixels is None or reader.cleaner.protected is None:
        return
    marks, places = np.zeros(data.shape, np.uint8), tuple(data.pixels[unknown].T)
    marks[places] = 1
    unknown = unknown[convolve(marks, np.ones((3, 3), np.uint8), mode="constant")[places] <= 2]
    if not len(unknown):
        return
    cleaner = MapCleaner(data, reader.cleaner, n_samples=400)
    for rows in np.array_split(unknown, len(unknown) // _SECOND_LOOK + 1):
        result._store(
            rows,
            reader.judge(cleaner(rows), reader.brightness(exposures_of(data, rows), len(rows))),
        )
