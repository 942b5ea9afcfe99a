"""A trained classifier with its preprocessing, axis and exposure. It needs no scikit-learn."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from ramanscout.classify.discriminant import Discriminant
from ramanscout.classify.mixture import Mixture
from ramanscout.errors import InputError
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.spectra.axes import (
    Axis,
    Resampler,
    as_axis,
    band_step,
    describe_axis,
    matching_bands,
)
from ramanscout.spectra.chunks import gather
from ramanscout.spectra.cleaner import Cleaned, Cleaner
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.dataset import AxisUnit
from ramanscout.spectra.lone_rays import combine_frames
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.preprocessing import Pipeline, Preprocessing
from ramanscout.spectra.quality import Flag, as_numbers, blank_non_finite, usable

UNKNOWN_NAME = "unknown"


@dataclass(frozen=True)
class Reading:
    """What one point of a scan shows."""

    label: int
    """A class index, ``UNKNOWN``, or ``NO_DATA`` where the spectrum is unusable."""
    confidence: float
    """Probability of the label given the noise. 1 for unknown, 0 for no data."""
    shares: Doubles | None
    """Each class's share of the beam's area, where the spectrum is a linear mixture of them."""
    share_noise: float | None
    """Standard deviation of the leading shares."""
    integrated_intensity: float
    """Counts above the baseline, scaled to the model's exposure."""
    flags: Flag


@dataclass(frozen=True, eq=False)
class Assessment:
    """The fields of ``Reading`` for many spectra. What is absent is NaN."""

    labels: NDArray[np.int64]
    confidence: Doubles
    shares: Doubles
    share_noise: Doubles
    integrated_intensity: Doubles
    flags: NDArray[np.uint8]
    nearest: NDArray[np.int64]
    """The likeliest class, also of unknown spectra."""
    scores: Doubles
    """[n_spectra, n_dimensions] places in LDA space."""


@dataclass(frozen=True, eq=False)
class Model:
    kind: str
    """``"lda-svm"`` or ``"pca-lda"``."""
    classes: NDArray[Any]
    """The labels as they were given for training, sorted."""
    class_names: tuple[str, ...]
    axis: Axis
    """Of the training spectra, in their order. Band numbers if none was given."""
    axis_unit: AxisUnit
    exposure_s: float | None
    preprocessing: Preprocessing
    bands: NDArray[np.int64]
    """Indices into ``axis`` of the bands in use, rising. Per-band fields follow these."""
    protected: NDArray[np.bool_]
    """Bands with real lines as sharp as cosmic rays."""
    discriminant: Discriminant
    mixture: Mixture
    detect_unknown: bool
    class_counts: Floats
    """[n_classes, n_bands] mean counts at ``exposure_s``."""
    class_spectra: Floats
    """[n_classes, n_bands] mean preprocessed spectra."""
    example_scores: Doubles
    """Some of the training spectra in LDA space."""
    example_labels: NDArray[np.int64]
    n_training: int
    error: float
    """Share of training spectra that cross-validation got wrong. NaN if there were too few."""
    parameters: dict[str, Any]
    """What was chosen in training."""

    @property
    def gives_shares(self) -> bool:
        return self.mixture.gives_shares

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self.preprocessing, len(self.bands))

    def __repr__(self) -> str:
        bands = describe_axis(self.axis[self.bands])
        return f"Model({self.kind}, classes {list(self.class_names)}, {bands} {self.axis_unit})"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def reader(
        self,
        axis: ArrayLike | None = None,
        *,
        saturation: float | None = None,
        shift: float = 0.0,
        resample: bool = False,
    ) -> "Reader":
        """Prepare for spectra on ``axis``, by default that of training.

        ``shift`` is a ``Drift.shift`` to undo. An axis that lacks the model's bands is refused
        unless ``resample`` allows interpolation.
        """
        axis, wanted = self.axis if axis is None else as_axis(axis), self.axis[self.bands]
        bands = self.bands if np.array_equal(axis, self.axis) else matching_bands(axis, wanted)
        if bands is None and not resample:
            raise InputError(
                f"The spectra ({describe_axis(axis)}) do not lie on the model's axis "
                f"({describe_axis(wanted)} {self.axis_unit}). Train on their axis, "
                "or allow interpolation with --resample."
            )
        if bands is None:
            bands = _covering_bands(axis, wanted)
        elif not shift:
            return Reader(self, len(axis), Cleaner(bands, self._protected(), saturation))
        local_steps = np.minimum(np.gradient(axis[bands]), 3 * band_step(axis))
        source = axis[bands] - shift / band_step(wanted) * local_steps
        resampler = Resampler.between(source, wanted)
        protected = self._protected(source)
        return Reader(self, len(axis), Cleaner(bands, protected, saturation, resampler))

    def assess(
        self,
        spectra: ArrayLike,
        axis: ArrayLike | None = None,
        exposure_s: ArrayLike | None = None,
        saturation: float | None = None,
    ) -> Assessment:
        """Everything that the model can say of raw spectra, [n_spectra, n_bands]."""
        return self.reader(axis, saturation=saturation).assess(spectra, exposure_s)

    def predict(
        self, spectra: ArrayLike, axis: ArrayLike | None = None, exposure_s: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Labels as given in training. Unknown and unusable spectra get -1, or "unknown".

        A [rows, cols, n_bands] cube gives a label image.
        """
        array = np.atleast_2d(as_numbers(spectra))
        found = self.assess(array.reshape(-1, array.shape[-1]), axis, exposure_s)
        labels = np.maximum(found.labels, UNKNOWN).reshape(array.shape[:-1])
        if self.classes.dtype.kind in "US":
            return np.append(self.classes, UNKNOWN_NAME)[labels]
        signed = np.float64 if self.classes.dtype.kind == "f" else np.int64
        return np.append(self.classes.astype(signed), UNKNOWN)[labels]

    def _protected(self, source: Axis | None = None) -> NDArray[np.bool_] | None:
        if not self.preprocessing.despike:
            return None
        if source is None:
            return self.protected
        return np.interp(source, self.axis[self.bands], self.protected.astype(float)) > 0


class Reader:
    """A model prepared for one detector. It keeps no state, so threads can share it."""

    def __init__(self, model: Model, n_bands: int, cleaner: Cleaner) -> None:
        self.model, self.n_bands, self.cleaner = model, n_bands, cleaner
        self._pipeline = model.pipeline

    def __call__(self, frames: ArrayLike, exposure_s: float | None = None) -> Reading:
        """Read one spectrum, or repeated frames of one point, each exposed for ``exposure_s``."""
        counts = self.cleaner.select(self.rows(frames))
        if not len(counts):
            raise InputError("There are no frames to read. Give at least one.")
        flags = blank_non_finite(counts)
        if len(counts) > 1:
            counts, flags = self._combine(counts, flags)
        found = self.judge(self.cleaner.finish(counts, flags), self.brightness(exposure_s, 1))
        noise = float(found.share_noise[0])
        has_shares = noise == noise
        return Reading(
            int(found.labels[0]),
            float(found.confidence[0]),
            found.shares[0] if has_shares else None,
            noise if has_shares else None,
            float(found.integrated_intensity[0]),
            Flag(int(found.flags[0])),
        )

    def assess(self, spectra: ArrayLike, exposure_s: ArrayLike | None = None) -> Assessment:
        """Read each row as a spectrum of its own."""
        rows = self.rows(spectra)
        brightness = self.brightness(exposure_s, len(rows))

        def work(run: slice) -> list[NDArray[Any]]:
            return list(vars(self.judge(self.cleaner(rows[run]), brightness[run])).values())

        return Assessment(*gather(len(rows), self.n_bands, work))

    def judge(self, cleaned: Cleaned, brightness: Doubles) -> Assessment:
        """Classify cleaned counts, which ``brightness`` scales to the model's exposure."""
        model = self.model
        processed = self._pipeline(cleaned)
        scores = model.discriminant.scores(processed, brightness)
        unmixed = model.mixture.unmix(cleaned.counts, cleaned.noise, brightness)
        shares, share_noise = unmixed.shares, unmixed.share_noise
        if model.gives_shares:
            # The discriminant would give an edge to the brighter class, not to the larger.
            nearest, ranked = shares.argmax(axis=1), np.sort(shares, axis=1)
            confidence = ndtr((ranked[:, -1] - ranked[:, -2]) / (2 * share_noise + 1e-12))
            np.minimum(share_noise, 0.5, out=share_noise)
        else:
            nearest, confidence = model.discriminant.decide(scores, processed.noise)
            shares[:], share_noise[:] = np.nan, np.nan
        labels, intensity = nearest.copy(), processed.integrated_intensity * brightness
        if model.detect_unknown and (unknown := model.mixture.unknown(unmixed)).any():
            labels[unknown], confidence[unknown] = UNKNOWN, 1
            shares[unknown], share_noise[unknown] = np.nan, np.nan
        if cleaned.flags.any():
            bad = ~usable(cleaned.flags)
            labels[bad], nearest[bad], confidence[bad] = NO_DATA, NO_DATA, 0
            shares[bad], share_noise[bad], intensity[bad], scores[bad] = (np.nan,) * 4
        return Assessment(
            labels, confidence, shares, share_noise, intensity, cleaned.flags, nearest, scores
        )

    def rows(self, spectra: ArrayLike) -> NDArray[Any]:
        """Check that these are spectra of this detector, and give them as rows."""
        rows = as_numbers(spectra)
        if rows.ndim > 2 or rows.shape[-1] != self.n_bands:
            raise InputError(
                f"Expected spectra of shape (n, {self.n_bands}), not {rows.shape}. Give one "
                "spectrum per row, with axis= if their bands differ from those of training."
            )
        return rows.reshape(-1, self.n_bands)

    def _combine(
        self, frames: Floats, flags: NDArray[np.uint8]
    ) -> tuple[Floats, NDArray[np.uint8]]:
        frames = frames[flags == 0] if flags.any() and not flags.all() else frames
        if len(frames) == 1 or self.cleaner.protected is None:
            return frames.mean(axis=0, keepdims=True), flags.min(keepdims=True)
        mean, struck = combine_frames(frames)
        return mean[None], flags.min(keepdims=True) | np.uint8(struck * Flag.COSMIC_RAY)

    def brightness(self, exposure_s: ArrayLike | None, n_spectra: int) -> Doubles:
        """What scales each spectrum to the exposure of training; 1 unless both are known."""
        if exposure_s is None or self.model.exposure_s is None:
            return np.ones(n_spectra)
        return self.model.exposure_s / as_exposures(exposure_s, n_spectra)


def as_exposures(exposure_s: ArrayLike, n_spectra: int) -> Doubles:
    exposures = np.empty(n_spectra)
    try:
        exposures[:] = exposure_s
    except (TypeError, ValueError):
        exposures[:] = np.nan
    if n_spectra and not 0 < exposures.min() <= exposures.max() < np.inf:
        raise InputError("exposure_s must be a positive number of seconds, or one per spectrum.")
    return exposures


def _covering_bands(axis: Axis, wanted: Axis) -> NDArray[np.intp]:
    # A new calibration moves the ends a little. What is then missing is held level.
    slack = max(2 * band_step(wanted), 2 * band_step(axis), 0.01 * np.ptp(wanted))
    if len(axis) < 2 or axis.min() > wanted[0] + slack or axis.max() < wanted[-1] - slack:
        raise InputError(
            f"The spectra ({describe_axis(axis)}) do not cover the model's range "
            f"({describe_axis(wanted)}). Train again, cropped to the range that they share."
        )
    return Preprocessing(crop=(wanted[0] - slack, wanted[-1] + slack)).bands(axis)
