"""Choosing what lies under the virtual microscope."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ramanscout.errors import InputError
from ramanscout.virtual import particles, targets
from ramanscout.virtual.generated import GeneratedSpecimen
from ramanscout.virtual.specimen import Specimen
from ramanscout.virtual.tissue import tissue_specimen

GENERATED: dict[str, Callable[[tuple[int, int], int], GeneratedSpecimen]] = {
    "particles": particles.particle_specimen,
    "tissue": tissue_specimen,
}
TARGETS = {
    "polystyrene": lambda: targets.shift_standard("polystyrene"),
    "lamp": targets.lamp,
    "grid": targets.grid,
}


@dataclass(frozen=True)
class Staged:
    """A specimen, and the field and exposure that suit it."""

    specimen: Specimen
    shape: tuple[int, int]
    pixel_um: tuple[float, float]
    exposure_s: float
    laser_nm: float | None

    @property
    def um_per_volt(self) -> float:
        """Optics that sweep the field with about a volt."""
        side_um = max(n * step for n, step in zip(self.shape, self.pixel_um, strict=True))
        return float(f"{1.3 * side_um:.1g}")


@dataclass(frozen=True)
class Choice:
    """Names a specimen. Two processes that stage the same choice get the same one."""

    specimen: str = "particles"
    map_path: Path | None = None
    size: int = 128
    seed: int = 0

    def __post_init__(self) -> None:
        if self.specimen not in GENERATED | TARGETS:
            names = ", ".join(GENERATED | TARGETS)
            raise InputError(f"There is no specimen {self.specimen!r}. Use one of {names}.")
        if self.map_path is not None and self.specimen != Choice.specimen:
            raise InputError("Give --map or --specimen, not both.")

    @property
    def has_classes(self) -> bool:
        return self.specimen in GENERATED

    def stage(self) -> Staged:
        shape = (self.size, self.size)
        if self.map_path is not None:
            return _replay(self.map_path)
        if not self.has_classes:
            return Staged(TARGETS[self.specimen](), shape, (1.2, 1.2), 0.5, particles.LASER_NM)
        made = GENERATED[self.specimen](shape, self.seed)
        return Staged(made, shape, (made.pixel_um,) * 2, made.exposure_s, made.laser_nm)


def _replay(path: Path) -> Staged:
    from ramanscout.formats.reading import read
    from ramanscout.virtual.replay import ReplayedSpecimen

    played = ReplayedSpecimen(read(path))
    return Staged(played, played.shape, played.pixel_size_um, played.exposure_s, None)
