"""Raman shift calibration on spectra of real standards."""

from collections.abc import Iterator

from benchmarks.harness import Row, data
from ramanscout.scan import calibrating

FILES = (
    ("renishaw_txt/paracetamol.txt", "acetaminophen", 0.5),
    ("horiba/PST10_iR785_OP01_8000msx8.txt", "polystyrene", 1.2),
    ("witec/PST_WiICV532_Z050OP02_075_800msx10.txt", "polystyrene", 1.2),
    ("spe/polystyrene.SPE", "polystyrene", None),
)


def bench_shift() -> Iterator[Row]:
    """RMS error at each band when the whole fit, with its choice of degree, is made without it."""
    for name, material, most_cm in FILES:
        fit = calibrating.shift(calibrating.from_file(data() / "files" / name, None), material).fit
        ours = f"{fit.rms_cm:.2f} cm-1 over {len(fit.found_cm)} bands" + ", poor" * fit.poor
        if most_cm is None:
            yield Row(name, ours, target="reported as poor", met=fit.poor)
        else:
            yield Row(name, ours, target=f"{most_cm} cm-1", met=fit.rms_cm <= most_cm)
