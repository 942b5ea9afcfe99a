"""The report of a sparse scan."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ramanscout.formats.class_images import label_names
from ramanscout.labels import NO_DATA
from ramanscout.report import history, scan_figures, sections
from ramanscout.report.history import Moment
from ramanscout.report.page import Picture, Report, Section, Table
from ramanscout.report.spectra_figures import spectra_plot
from ramanscout.report.video import WIDTH_PX, scan_video
from ramanscout.report.wording import duration, interval, percent, plain
from ramanscout.scan.result import ScanResult


def scan_report(scan: ScanResult) -> Report:
    card, points = scan_summary(scan, with_maps=False), scan.points[scan.points["read"]]
    parts = list(card.sections)
    if _has_map(scan):
        moments = history.moments(scan)
        assert scan.model is not None
        seen = scan.corrected_spectra() if scan.plan["classifier"]["corrected"] else scan.spectra
        parts += [
            Section("Maps", pictures=[*_maps(scan), *_more_maps(scan), _video(scan, moments)]),
            _accuracy(scan, moments),
            _particles(scan),
            sections.classifier_section(scan.model, seen, scan.points["label"]),
        ]
    elif len(scan.points):
        spectra = Picture.of(spectra_plot(scan.spectra), "Spectra", "A sample, as measured.")
        parts.append(Section("Spectra", pictures=[spectra]))
    quality = sections.quality_table(points["flags"], points["label"] if scan.model else None)
    parts += [
        Section("Quality", tables=[quality, _points_table(scan)]),
        _dose(scan),
        _calibration(scan),
        Section("Settings", tables=[_settings(scan)]),
        Section("Versions", tables=[sections.versions_table(scan.versions)]),
    ]
    return replace(card, sections=parts)


def scan_summary(scan: ScanResult, with_maps: bool = True) -> Report:
    """The head of the report, which is quick enough for a notebook to show unasked."""
    (rows, cols), (down, across) = scan.shape, scan.pixel_size_um
    subtitle = (
        f"{'Scan' if scan.model else 'Survey'} of {rows} x {cols} pixels, {rows * down:.4g} x "
        f"{cols * across:.4g} µm. State: {scan.reason.value}."
    )
    parts = []
    if _has_map(scan):
        area_um2 = scan.n_pixels * down * across
        table = sections.fractions_table(scan.outcome.area_fractions, scan.class_names, area_um2)
        text = "The intervals allow for the pixels of this field that were not measured."
        parts = [Section("Area fractions", text, [table], _maps(scan) if with_maps else ())]
    return Report(scan.path.name, subtitle, list(_headlines(scan)), list(_cautions(scan)), parts)


def _has_map(scan: ScanResult) -> bool:
    return scan.model is not None and bool((scan.points["label"] != NO_DATA).any())


def _headlines(scan: ScanResult) -> Iterator[tuple[str, str, str]]:
    counted = f"{scan.n_measured:,} of {scan.n_pixels:,} pixels"
    yield "Measured", percent(scan.n_measured / scan.n_pixels), counted
    raster = f"full raster: {duration(scan.raster_time_s)}"
    yield "Instrument time", duration(scan.instrument_time_s), raster
    if not _has_map(scan) or scan.model is None:
        return
    if error := scan.outcome.error:
        yield "Estimated error", percent(error[0]), interval(*error[1:])
    else:
        yield "Estimated error", "unknown", "the scan made no audits"
    if scan.true_error is not None:
        yield "True error", percent(scan.true_error), "by the known image"
    yield "Classifier's error", percent(scan.model.error), "on its training spectra"


def _cautions(scan: ScanResult) -> Iterator[str]:
    if scan.setup.detector.get("simulated"):
        yield "This scan ran on the virtual microscope: its spectra are simulated or replayed."
    if not scan.reason.complete:
        yield f"The scan is not complete ({scan.reason.value}). “ramanscout resume” finishes it."
    target = scan.setup.plan.sampling.audited_error
    error = scan.outcome.error if _has_map(scan) else None
    if target and error and error[2] > target:
        yield f"The map's error is not shown to be under the target of {percent(target)}."
    if scan.model:
        yield from sections.quality_cautions(scan.points["label"][scan.points["read"]])
    yield from scan.notices


def _maps(scan: ScanResult) -> list[Picture]:
    names, size = scan.class_names, scan.pixel_size_um
    points = scan_figures.measured_points(*history.measured_labels(scan), names, size)
    whole = scan_figures.class_map(scan.outcome.reconstruction, names, size)
    return [
        Picture.of(points, "Measured points", "Each in the class that its spectrum showed."),
        Picture.of(whole, "Reconstruction", "Pixels that were not measured are inferred."),
    ]


def _more_maps(scan: ScanResult) -> Iterator[Picture]:
    labels, size, points = scan.outcome.reconstruction, scan.pixel_size_um, scan.points
    intensity = np.full(scan.shape, np.nan)
    points = points[points["label"] != NO_DATA]
    intensity[points["row"], points["col"]] = points["intensity"]
    yield Picture.of(
        scan_figures.weighted_classes(labels, intensity, scan.class_names, size),
        "Classes weighted by intensity",
        "Brightness follows each spectrum's integrated intensity, interpolated within its class.",
    )
    doubt = np.where(labels == NO_DATA, np.nan, scan.outcome.uncertainty)
    figure = scan_figures.value_map(
        doubt, "Uncertainty", size, (0, max(np.nanmax(doubt), 0.01)), "Greys"
    )
    yield Picture.of(figure, "Uncertainty", "Dark where the reconstruction is least sure.")
    if scan.guide is not None:
        limits = float(scan.guide.min()), float(scan.guide.max())
        figure = scan_figures.value_map(scan.guide, "Brightness", size, limits, "gray")
        yield Picture.of(figure, "Guide image", "Trusted only as far as the spectra bore it out.")


def _video(scan: ScanResult, moments: list[Moment]) -> Picture:
    caption = "Points in the order that they were measured, and the map at each stage."
    return Picture("The scan forming", caption, scan_video(scan, moments), WIDTH_PX, "gif")


def _accuracy(scan: ScanResult, moments: list[Moment]) -> Section:
    final, size = moments[-1].reconstruction, scan.pixel_size_um
    counts = [moment.n_measured for moment in moments]
    shares = np.array(counts) / scan.n_pixels
    maps = {"this scan": [moment.reconstruction for moment in moments]}
    pictures = []
    if scan.truth is None:
        reference, maps = final, {"change until the end": maps["this scan"][:-1]}
    else:
        reference, maps["random points"] = scan.truth, history.random_maps(scan, counts)
        for name, found in maps.items():
            caption = (
                f"{percent(history.share_wrong(found[-1], reference))} differ from the known image."
            )
            figure = scan_figures.error_map(found[-1], reference, size)
            pictures.append(
                Picture.of(figure, f"Errors of {name.replace('random', 'as many random')}", caption)
            )
    at_stop = history.points_at_stop(scan)
    if stop := next((moment for moment in moments if moment.n_points == at_stop), None):
        changed = percent(history.share_wrong(stop.reconstruction, final))
        share = percent(stop.n_measured / scan.n_pixels)
        caption = f"{changed} of the map changed after the target was met, at {share} measured."
        pictures.append(
            Picture.of(
                scan_figures.error_map(stop.reconstruction, final, size), "Past the stop", caption
            )
        )
    curves = {
        name: (shares[: len(found)], np.array([history.share_wrong(m, reference) for m in found]))
        for name, found in maps.items()
    }
    estimates = scan.estimates / (scan.n_pixels, 1, 1, 1)
    target = scan.setup.plan.sampling.audited_error
    figure = scan_figures.error_against_share(curves, estimates, target, 0.5 / scan.n_pixels)
    pictures.insert(0, Picture.of(figure, "Error against share measured"))
    text = (
        "The map's error is the share of pixels that differ from a full raster with the same "
        "classifier and exposure. Audits estimate it: points drawn at random and compared with "
        "what was predicted there. The classifier's own error comes on top."
    )
    header = ("pixels_measured", "estimated_error", "low", "high")
    return Section(
        "Accuracy", text, [Table("error_estimates", header, scan.estimates.tolist())], pictures
    )


def _particles(scan: ScanResult) -> Section:
    unseen_um = scan.outcome.largest_unseen_um
    remark = f"A particle up to {unseen_um:.3g} µm wide could lie unseen between the points."
    return sections.particles_section(
        scan.outcome.reconstruction,
        scan.class_names,
        scan.pixel_size_um,
        scan.measured,
        remark if unseen_um > 0 else "",
    )


def _points_table(scan: ScanResult) -> Table:
    names, points = label_names(scan.class_names), scan.points
    fields = ["row", "col", "x_um", "y_um", "dose_s", "confidence", "flags"]
    columns = [points[name].round(4).tolist() for name in fields]
    classes = [names.get(label, "") if scan.model else "" for label in points["label"].tolist()]
    return Table("points", [*fields, "class"], list(zip(*columns, classes, strict=True)))


def _dose(scan: ScanResult) -> Section:
    dose_s, power_mw = scan.dose_s, scan.laser_mw

    def told(seconds: float) -> str:
        return duration(seconds) + (f", {seconds * power_mw:,.4g} mJ" if power_mw else "")

    facts = [
        ("laser power", f"{power_mw:g} mW" if power_mw else "not stated in the plan"),
        ("whole specimen", told(dose_s.sum())),
        ("most exposed pixel", told(dose_s.max())),
        ("pixels never exposed", percent(1 - scan.n_measured / scan.n_pixels)),
    ]
    pictures = []
    if scan.n_measured and np.ptp(dose_s[scan.measured]) > 0.01 * dose_s.max():
        image = np.where(scan.measured, dose_s, np.nan)
        figure = scan_figures.value_map(
            image, "Exposure (s)", scan.pixel_size_um, (0, dose_s.max()), "viridis_r"
        )
        pictures = [Picture.of(figure, "Dose", "White pixels were never exposed.")]
    return Section("Dose", tables=[Table.of_facts("dose", facts)], pictures=pictures)


def _calibration(scan: ScanResult) -> Section:
    if lines := scan.calibration.summary():
        return Section("Calibration", tables=[Table.of_facts("calibration", lines.items())])
    text = "None was applied: the axis is the spectrometer's own, and lengths are the plan's."
    return Section("Calibration", text)


def _settings(scan: ScanResult) -> Table:
    """A row for each setting in the file, and for each of the plan's tables on the page."""
    tables: dict[str, dict[str, Any]] = scan.plan | {"detector": scan.setup.detector}
    rows = [(name, key, plain(value)) for name in tables for key, value in tables[name].items()]
    shown = [(name, plain(values)) for name, values in tables.items() if values]
    return Table("settings", ("table", "name", "value"), rows, (), shown, numeric=False)
