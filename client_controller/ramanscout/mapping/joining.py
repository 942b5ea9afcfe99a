"""Bringing maps onto one axis, and joining them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.blocks import LazyRows
from ramanscout.spectra.axes import Axis, Resampler, band_step, describe_axis, matching_bands
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.lone_rays import remove_lone_rays, sharp_bands
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.quality import blank_non_finite, flag_levels, usable


def join_maps(maps: Sequence[Spectra], resample: bool = False) -> Spectra:
    """One set of all the spectra, which stay on disk. Grids are laid side by side.

    Different axes are refused unless ``resample`` allows interpolation. ``metadata["notes"]``
    says what was resampled, and which pixel sizes differ.
    """
    if len(maps) == 1:
        return maps[0]
    axis, notes = _common_axis(maps, resample)
    sizes = {tuple(np.round(data.pixel_size_um, 3).tolist()) for data in maps if data.pixel_size_um}
    if len(sizes) > 1:
        listed = "; ".join(f"{data.source}: {describe_pixels(data)}" for data in maps)
        notes.append(f"The maps differ in pixel size ({listed}). Coarser pixels mix classes more.")
    known = [
        np.broadcast_to(data.exposure_s, len(data)) for data in maps if data.exposure_s is not None
    ]
    joined = Spectra(
        _JoinedRows([_Part.of(data, axis) for data in maps], (sum(map(len, maps)), len(axis))),
        axis,
        maps[0].axis_unit,
        pixel_size_um=maps[0].pixel_size_um if len(sizes) == 1 else None,
        exposure_s=np.concatenate(known) if len(known) == len(maps) else None,
        saturation=max(data.saturation or np.inf for data in maps),
        source=", ".join(data.source for data in maps),
        metadata={"notes": notes},
    )
    grids = [(data.shape, data.pixels) for data in maps if data.shape and data.pixels is not None]
    if len(grids) == len(maps):
        lefts = np.cumsum([0, *(shape[1] + 1 for shape, _ in grids)])
        joined.shape = (max(shape[0] for shape, _ in grids), int(lefts[-1]) - 1)
        joined.pixels = np.concatenate(
            [p + np.array([0, lefts[i]]) for i, (_, p) in enumerate(grids)]
        )
    return joined


def describe_pixels(data: Spectra) -> str:
    if not data.pixel_size_um:
        return "not stated"
    return "{:.4g} x {:.4g} um".format(*data.pixel_size_um)


def _common_axis(maps: Sequence[Spectra], resample: bool) -> tuple[Axis, list[str]]:
    """The first map's axis; or, to resample, the coarsest one over the range that all cover."""
    first = maps[0]
    for data in maps:
        if data.axis_unit != first.axis_unit:
            raise InputError(
                f"{first.source} is in {first.axis_unit} but {data.source} is in {data.axis_unit}. "
                "Convert both to Raman shift, with --laser-nm."
            )
    odd = next((data for data in maps if not _same_axis(data.axis, first.axis)), None)
    if odd is None:
        return first.axis, []
    if not resample:
        raise InputError(
            f"{first.source} ({describe_axis(first.axis)}) and {odd.source} "
            f"({describe_axis(odd.axis)}) have different axes. Pass --resample to interpolate."
        )
    axis = np.sort(max((data.axis for data in maps), key=band_step))
    axis = axis[
        (axis >= max(d.axis.min() for d in maps)) & (axis <= min(d.axis.max() for d in maps))
    ]
    if len(axis) < 2:
        raise InputError("The maps have no spectral range in common, so they cannot be joined.")
    moved = ", ".join(data.source for data in maps if matching_bands(data.axis, axis) is None)
    cut = f"Cut all maps to the {describe_axis(axis)} that they share"
    return axis, [f"{cut}, and resampled {moved} by linear interpolation." if moved else f"{cut}."]


def _same_axis(first: Axis, second: Axis) -> bool:
    return len(first) == len(second) and matching_bands(first, second) is not None


@dataclass(frozen=True)
class _Part:
    data: Spectra
    bands: NDArray[np.intp]
    resampler: Resampler | None = None
    protected: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, data: Spectra, axis: Axis) -> "_Part":
        if (bands := matching_bands(data.axis, axis)) is not None:
            return cls(data, bands)
        rising = np.argsort(data.axis)
        sample = cls(data, rising).read(slice(0, None, len(data) // 500 + 1))
        blank_non_finite(sample)
        return cls(data, rising, Resampler.between(data.axis[rising], axis), sharp_bands(sample))

    def read(self, rows: slice) -> Floats:
        """Interpolation would disguise rays and clipping, so those are dealt with first."""
        counts = self.data.block[rows].take(self.bands, axis=1).astype(np.float32)
        if self.resampler is None or self.protected is None:
            return counts
        flags = blank_non_finite(counts)
        remove_lone_rays(counts, self.protected)
        flag_levels(counts, self.data.saturation, flags)
        counts[~usable(flags)] = np.nan
        return self.resampler(counts)


@dataclass(eq=False)
class _JoinedRows(LazyRows):
    parts: list[_Part]
    shape: tuple[int, int]

    def read_runs(self, starts: list[int], stops: list[int]) -> NDArray[Any]:
        spans = list(pairwise(np.cumsum([0, *(len(part.data) for part in self.parts)]).tolist()))
        pieces = [
            part.read(slice(max(start - first, 0), min(stop, last) - first))
            for start, stop in zip(starts, stops, strict=True)
            for part, (first, last) in zip(self.parts, spans, strict=True)
            if start < last and stop > first
        ]
        return np.concatenate(pieces) if pieces else np.empty((0, self.shape[1]), np.float32)
