"""Plans as commented TOML."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import tomlkit
from pydantic import BaseModel, ValidationError

from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.limits import check_file_size
from ramanscout.scan.plan import Plan

MAX_PLAN_BYTES = 1_000_000

_TABLES: dict[str, type[BaseModel]] = {
    name: next(iter(get_args(field.annotation)), field.annotation)  # type: ignore[misc]
    for name, field in Plan.model_fields.items()
}
_EXAMPLES: dict[str, Any] = {
    "credentials": "controller.pem", "laser_nm": 785.0, "grating": 1, "centre_nm": 860.0,
    "patience_s": 120.0, "daq_address": "127.0.0.1:31763", "clock_hz": 10000.0,
    "um_per_volt": 500.0, "mask": "region.png", "guide": "photodiode", "truth": "truth.npy",
    "max_frames": 16, "laser_mw": 30.0, "model": "model.h5", "target_error": "1%", "until": "15%",
    "min_particle_um": 10.0, "weights": "sampler.h5", "time_s": 28800.0, "dose_s": 3600.0,
    "pixel_dose_s": 10.0, "file": "calibration.json",
}  # fmt: skip
"""Shown, commented out, for keys that have no value."""


def load_plan(path: Path) -> Plan:
    """Read a plan. The files that it names are taken from its own folder."""
    with reading_file(path):
        check_file_size(path, MAX_PLAN_BYTES)
        return parse_plan(path.read_text(encoding="utf-8-sig"), path.parent)


def parse_plan(text: str, folder: Path = Path()) -> Plan:
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"it is not valid TOML: {error}. Write numbers like 0.5, and text in straight quotes "
            "like \"1%\"; put a Windows path in single quotes, like 'C:\\data\\model.h5'."
        ) from None
    return make_plan(_lower_keys(tables), folder)


def make_plan(tables: Mapping[str, Any], folder: Path = Path()) -> Plan:
    """Check a plan's tables, and name every key that is wrong."""
    spectrometer = tables.get("spectrometer")
    if isinstance(spectrometer, dict) and isinstance(spectrometer.get("credentials"), str):
        credentials = (folder / Path(spectrometer["credentials"]).expanduser()).absolute()
        tables = {**tables, "spectrometer": {**spectrometer, "credentials": credentials}}
    try:
        return Plan.model_validate(tables, context={"folder": folder})
    except ValidationError as error:
        faults = dict.fromkeys(_describe(fault) for fault in error.errors())
        raise InputError("the plan is wrong.\n  " + "\n  ".join(list(faults)[:20])) from None


def amend(plan: Plan, **changes: dict[str, Any]) -> Plan:
    """A plan with some keys changed, as in ``amend(plan, sampling={"until": "15%"})``."""
    tables = plan.model_dump(mode="json")
    return make_plan(tables | {name: (tables[name] or {}) | keys for name, keys in changes.items()})


def plan_text(plan: Plan, folder: Path | None = None) -> str:
    """Every key with its meaning. Files in ``folder`` are named relative to it."""
    lines = ["# A RamanScout plan. Try it with `ramanscout check`; run it with `ramanscout scan`."]
    for name, values in plan.model_dump(mode="json").items():
        lines += ["", f"[{name}]" if values else f"# [{name}]  # if there is one"]
        for key, field in _TABLES[name].model_fields.items():
            value = values[key] if values else field.default
            if folder and isinstance(path := getattr(getattr(plan, name), key, None), Path):
                inside = path.is_relative_to(folder.absolute())
                value = path.relative_to(folder.absolute()).as_posix() if inside else value
            shown = tomlkit.item(_EXAMPLES.get(key, "") if value is None else value).as_string()
            unset = "# " if value is None or not values else ""
            lines.append(f"{f'{unset}{key} = {shown}':<34}  # {field.description}")
    return "\n".join(lines) + "\n"


def _lower_keys(tables: dict[str, Any]) -> dict[str, Any]:
    lowered = {
        key.lower(): _lower_keys(value) if isinstance(value, dict) else value
        for key, value in tables.items()
    }
    if len(lowered) < len(tables):
        raise InputError(f"two of {', '.join(tables)} differ only in case. Keep one.")
    return lowered


def _describe(fault: Mapping[str, Any]) -> str:
    table, key = [*map(str, fault["loc"]), "", ""][:2]
    where = f"[{table}] {key}".strip() if table else ""
    if fault["type"] == "missing":
        return f"{where} is missing{' a value' * (len(fault['loc']) > 2)}."
    if fault["type"] == "extra_forbidden":
        places = {k: f"[{t}] {k}" for t, model in _TABLES.items() for k in model.model_fields}
        places |= {k: f"[{table}] {k}" for k in _TABLES.get(table, Plan).model_fields}
        places |= {name: f"[{name}]" for name in _TABLES}
        close = difflib.get_close_matches(key or table, places, n=1)
        return f"{where} is not known here." + (f" Is {places[close[0]]} meant?" if close else "")
    cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{where}: {cause}." if where else f"{cause}."
