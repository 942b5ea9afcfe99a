from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ramanscout.cli.output import AsJson, emit
from ramanscout.errors import InputError

if TYPE_CHECKING:
    from ramanscout.scan.calibration import Shift
    from ramanscout.scan.plan import Plan


class Kind(StrEnum):
    SHIFT = "shift"
    DARK = "dark"
    RESPONSE = "response"
    GRID = "grid"


def calibrate(
    kind: Annotated[Kind, typer.Argument(case_sensitive=False, help="What to calibrate.")],
    source: Annotated[
        Path, typer.Argument(help="A plan (.toml), to measure now; or a file of spectra.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="To make or add to. The plan's, or calibration.json."),
    ] = None,
    material: Annotated[
        str | None, typer.Option(help="shift: polystyrene, acetaminophen, cyclohexane or silicon.")
    ] = None,
    kelvin: Annotated[
        float | None, typer.Option(help="response: the lamp's colour temperature.")
    ] = None,
    curve: Annotated[
        Path | None, typer.Option(metavar="FILE", help="response: the source's certified spectrum.")
    ] = None,
    pitch_um: Annotated[float | None, typer.Option(help="grid: distance between lines.")] = None,
    laser_nm: Annotated[float | None, typer.Option(help="For a file whose axis is in nm.")] = None,
    frames: Annotated[int, typer.Option(min=3, max=1000, help="Frames to measure.")] = 10,
    laser_blocked: Annotated[
        bool, typer.Option("--laser-blocked", help="dark: you have blocked it, having no shutter.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Calibrate the Raman shift, the dark signal, the intensity response or the mirrors.

    Example: ramanscout calibrate shift plan.toml --material polystyrene
    """
    from ramanscout.scan import calibrating
    from ramanscout.scan.calibration import load_calibration, save_calibration
    from ramanscout.scan.plan_file import load_plan

    plan = load_plan(source) if source.suffix.lower() == ".toml" else None
    _require_options(kind, plan, material, [kelvin, curve], pitch_um, laser_blocked)
    named = plan.calibration.file if plan else None
    out = out or named or Path("calibration.json")
    known = load_calibration(out if out.exists() else None)

    def measure() -> calibrating.Measurement:
        if plan is None:
            return calibrating.from_file(source, laser_nm)
        return calibrating.from_instrument(plan, known, frames, dark=kind == Kind.DARK)

    result: dict[str, Any] = {"kind": kind.value, "file": out}
    entry: Any
    if kind == Kind.SHIFT:
        entry = calibrating.shift(measure(), str(material))
        result |= _judged(entry, as_json)
    elif kind == Kind.DARK:
        entry = calibrating.dark(measure())
    elif kind == Kind.RESPONSE:
        entry = calibrating.response(measure(), known, kelvin, curve)
    else:
        assert plan is not None
        entry = calibrating.grid(plan, known, pitch_um or 0.0)
        result |= entry.describe() | {"um_per_volt": entry.um_per_volt}
    known = known.model_copy(update={kind.value: entry})
    save_calibration(known, out)
    result["summary"] = known.summary()[kind]
    lines = [_bands(entry)] if kind == Kind.SHIFT else []
    lines += [f"{kind.title()}: {result['summary']}", f"Saved in {out}."]
    if named != out.absolute():
        lines.append("Name it in your plan, as [calibration] file.")
    emit(result, "\n".join(lines), as_json)


def _require_options(
    kind: Kind,
    plan: "Plan | None",
    material: str | None,
    spectra: list[object],
    pitch_um: float | None,
    laser_blocked: bool,
) -> None:
    """Before anything is exposed."""
    from ramanscout.spectra.calibration_shift import standard_bands

    if kind == Kind.SHIFT:
        standard_bands(material or "")
    if kind == Kind.DARK and plan and plan.shutter is None and not laser_blocked:
        raise InputError("The plan has no [shutter]. Block the laser, and add --laser-blocked.")
    if kind == Kind.RESPONSE and spectra.count(None) != 1:
        raise InputError("Say what the source emits, with either --kelvin or --curve.")
    if kind == Kind.GRID and (plan is None or pitch_um is None):
        raise InputError("A grid calibration needs a plan with a [photodiode], and --pitch-um.")


def _judged(shift: "Shift", as_json: bool) -> dict[str, Any]:
    """A poor fit is shown, but not saved."""
    fit = shift.fit
    result = asdict(fit) | {"rms_cm": fit.rms_cm, "poor": fit.poor}
    if fit.poor:
        emit(result, _bands(shift), as_json)
        raise InputError(
            f"The fit is poor: {fit.rms_cm:.1f} cm-1 RMS with each band left out in turn. The axis "
            "is distorted, or the material is another. Nothing was saved. Redo the wavelength "
            "calibration in the spectrometer's own software, then calibrate again."
        )
    return result


def _bands(shift: "Shift") -> str:
    fit = shift.fit
    errors = [f"{error:+9.2f}" for error in fit.left_out_cm] or [""]
    rows = zip(fit.reference_cm, fit.found_cm, errors, strict=True)
    return "\n".join(
        ["     band    found left out (cm-1)", *(f"{a:9.1f}{b:9.1f}{c}" for a, b, c in rows)]
    )
