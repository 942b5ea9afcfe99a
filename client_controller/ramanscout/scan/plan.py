"""A plan: the instrument, the field, the exposure, and when to stop."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ramanscout.errors import InputError
from ramanscout.instruments.settings import RigSettings, Table
from ramanscout.sampling.grid import MAX_PIXELS
from ramanscout.sampling.registry import SAMPLER_NAMES
from ramanscout.shares import parse_share

DEFAULT_TARGET_ERROR = 0.01


def _beside_plan(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser()).absolute()


def known_sampler(name: str) -> str:
    if name.strip().lower() not in SAMPLER_NAMES:
        raise InputError(f"There is no sampler {name!r}. Use one of {', '.join(SAMPLER_NAMES)}.")
    return name.strip().lower()


Share = Annotated[
    float,
    BeforeValidator(lambda value: parse_share(str(value))),
    PlainSerializer(lambda share: f"{100 * share:.12g}%"),
]
File = Annotated[Path, AfterValidator(_beside_plan)]
Length = Annotated[float, Field(gt=0, le=1e6, strict=True)]
Seconds = Annotated[float, Field(gt=0, le=1e9, strict=True)]
Frames = Annotated[int, Field(ge=1, le=1000, strict=True)]


class FieldSettings(Table):
    """The grid of pixels, and where it lies."""

    rows: int = Field(ge=1, strict=True, description="Pixels along y.")
    cols: int = Field(ge=1, strict=True, description="Pixels along x.")
    pixel_um: tuple[Length, Length] = Field(
        description="Step between pixels: one number, or [between rows, between columns]."
    )
    centre_um: tuple[float, float] = Field(
        default=(0.0, 0.0),
        description="x and y of the field's middle, from where the beam is at 0 V.",
    )
    um_per_volt: Length | None = Field(
        default=None,
        description="How far a volt moves the beam. A grid calibration takes its place.",
    )
    mask: File | None = Field(
        default=None, description="Image on this grid. Only what is not 0 is scanned."
    )
    guide: Literal["photodiode"] | File | None = Field(
        default=None,
        union_mode="left_to_right",
        description='Image on this grid that may guide scout, or "photodiode" to take one first.',
    )
    truth: File | None = Field(default=None, description="The true class image, if it is known.")

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @field_validator("pixel_um", mode="before")
    @classmethod
    def _square(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else (value, value)

    @model_validator(mode="after")
    def _not_too_large(self) -> Self:
        if self.rows * self.cols > MAX_PIXELS:
            raise ValueError(f"rows x cols is over the limit of {MAX_PIXELS:,} pixels")
        return self


class ExposureSettings(Table):
    """How long each point is exposed."""

    frame_s: Seconds = Field(description="Exposure of one frame.")
    frames: Frames = Field(default=1, description="Frames at each point.")
    max_frames: Frames | None = Field(
        default=None,
        description="Adaptive exposure: take up to this many, until the class is clear.",
    )
    confidence: float = Field(
        default=0.99, gt=0.5, lt=1, description="Probability at which a class counts as clear."
    )
    laser_mw: float | None = Field(
        default=None, gt=0, description="Power at the specimen, to give the dose in millijoules."
    )

    @model_validator(mode="after")
    def _limit_above_least(self) -> Self:
        if self.max_frames is not None and self.max_frames < self.frames:
            raise ValueError("max_frames must be at least frames")
        return self


class ClassifierSettings(Table):
    """What turns a spectrum into a class."""

    model: File | None = Field(
        default=None, description="From 'ramanscout train'. Without one, a scan is a survey."
    )
    resample: bool = Field(
        default=False,
        description="Interpolate onto the model's axis where the detector's bands differ.",
    )
    corrected: bool = Field(
        default=False,
        description="True if the model was trained after dark and response correction.",
    )


class SamplingSettings(Table):
    """Where to measure, and when to stop."""

    sampler: Annotated[str, AfterValidator(known_sampler)] = Field(
        default="scout", description=f"One of {', '.join(SAMPLER_NAMES)}."
    )
    target_error: Share | None = Field(
        default=None,
        description='Stop when fewer pixels are wrong. "1%" unless this or until is given.',
    )
    until: Share | None = Field(
        default=None,
        description="Measure this share of the pixels, whatever the stopping rule says.",
    )
    stop_rule: Literal["audit", "paper"] = Field(
        default="audit",
        description='"paper" is the SLADS paper\'s rule, which can stop far too early.',
    )
    min_particle_um: Length | None = Field(
        default=None, description="Do not stop while a particle of this diameter could lie unseen."
    )
    revisit: bool = Field(default=True, description="Let scout expose a noisy pixel again.")
    weights: File | None = Field(default=None, description="From 'ramanscout train-sampler'.")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Of the sampler's random choices.")

    @property
    def audited_error(self) -> float | None:
        """The target that the sampler checks itself against, if any."""
        return self.target_error or (None if self.until else DEFAULT_TARGET_ERROR)


class BudgetSettings(Table):
    """Limits that end a scan before its target."""

    time_s: Seconds | None = Field(default=None, description="Instrument time of the whole scan.")
    dose_s: Seconds | None = Field(default=None, description="Exposure of the whole scan.")
    pixel_dose_s: Seconds | None = Field(
        default=None, description="Exposure of any one pixel. Turns revisit off."
    )


class SurveySettings(Table):
    """A scan with no model: long exposures spread over the field, to label and train on."""

    points: int = Field(default=300, ge=1, strict=True, description="Pixels to measure.")
    frames: Frames = Field(default=30, description="Frames at each.")


class DriftSettings(Table):
    """What may change during a scan."""

    max_shift_cm: float = Field(
        default=8.0, ge=0, description="Spectral drift up to this is corrected. More ends the scan."
    )
    watch_specimen: bool = Field(
        default=True, description="Revisit edge points, and end the scan if the specimen has moved."
    )
    check_every_s: Seconds = Field(
        default=600.0, description="Time by the wall clock between those revisits."
    )


class CalibrationSettings(Table):
    """Corrections for this instrument."""

    file: File | None = Field(default=None, description="From 'ramanscout calibrate'.")


class Plan(RigSettings):
    field: FieldSettings
    exposure: ExposureSettings
    classifier: ClassifierSettings = ClassifierSettings()
    sampling: SamplingSettings = SamplingSettings()
    budget: BudgetSettings = BudgetSettings()
    survey: SurveySettings = SurveySettings()
    drift: DriftSettings = DriftSettings()
    calibration: CalibrationSettings = CalibrationSettings()

    @property
    def is_survey(self) -> bool:
        return self.classifier.model is None

    @property
    def least_frames(self) -> int:
        """Frames at a point whose class is clear at once."""
        return self.survey.frames if self.is_survey else self.exposure.frames

    @model_validator(mode="after")
    def _one_point_fits_the_budgets(self) -> Self:
        point_s = self.least_frames * self.exposure.frame_s
        for name, budget_s in self.budget:
            if budget_s is not None and budget_s < point_s * (1 - 1e-9):
                raise ValueError(f"[budget] {name} is less than one point's {point_s:g} s")
        return self
