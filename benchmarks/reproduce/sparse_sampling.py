"""The sparse-sampling paper, on the virtual microscope's powder."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ramanscout as rs
from benchmarks._chem_peers import raster
from benchmarks.reproduce.exhibits import Exhibit, Source
from ramanscout.report import chemometric_figures, history, scan_figures
from ramanscout.report.page import Picture
from ramanscout.report.style import class_colour
from ramanscout.report.video import WIDTH_PX, scan_video
from ramanscout.sampling.rehearsal import rehearse, sampler_for
from ramanscout.scan.plan_file import amend, load_plan
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.process import virtual_process

SHOWN, LAST = 0.15, 0.35
"""Shares of the pixels at which the paper shows its maps, and ends."""
PAPER_ERRORS = {"slads": "0.23%", "random": "4.65%", "scout": ""}


def exhibits() -> Iterator[Exhibit]:
    yield Exhibit("Sampling, Fig. 1", Source.SKIPPED, "It is a drawing of the instrument.")
    powder = particle_specimen()
    training = powder.labelled_spectra(500, n_frames=30)
    yield _spectra(training)
    # Without unmixing and unknowns, this is the paper's classifier.
    model = rs.LdaSvm(
        axis=training.axis, exposure_s=training.exposure_s, class_names=training.class_names,
        detect_unknown=False, unmix=False,
    ).fit(training.intensity, training.labels).model_  # fmt: skip
    found = model.assess(raster(powder), exposure_s=powder.exposure_s)
    yield Exhibit(
        "Sampling, Fig. 3",
        Source.SIMULATED,
        "LDA, then a Gaussian SVM for each pair of classes, on 500 spectra of 30 frames each.",
        {
            "(a) Training spectra": chemometric_figures.lda_plane(model),
            "(b) All 16,384 spectra": chemometric_figures.lda_plane(model, found.scores),
        },
    )
    yield _simulation(powder, found)
    yield from _experiment()


def _spectra(training) -> Exhibit:
    examples = training.intensity[np.unique(training.labels, return_index=True)[1]]
    figure, panels = chemometric_figures.stacked_panels(len(examples), "cm-1", 1.15)
    for label, (axes, counts) in enumerate(zip(panels, examples, strict=True)):
        axes.plot(training.axis, counts, color=class_colour(label), lw=0.8)
        chemometric_figures.name_panel(axes, training.class_names[label])
    steps = chemometric_figures.preprocessing_steps(rs.Preprocessing(), examples[2], training.axis)
    text = "Savitzky-Golay filter, rolling ball and normalisation to the area."
    figures = {"(a) Raw spectra": figure, "(b to e) Processing form II": steps}
    return Exhibit("Sampling, Fig. 2", Source.SIMULATED, text, figures)


def _simulation(powder, found) -> Exhibit:
    truth = found.labels.reshape(powder.labels.shape)
    names, size = powder.class_names, (powder.pixel_um, powder.pixel_um)
    panels, curves, rows = {}, {}, []
    for name, letters in (("slads", "abc"), ("random", "def"), ("scout", ["added"] * 3)):
        sampler = sampler_for(name, truth)
        first = rehearse(sampler, truth, until=SHOWN, looks_every=0.01)
        labels = sampler.reconstruction()
        maps = {
            "points": scan_figures.measured_points(labels, sampler.measured, names, size),
            "reconstruction": scan_figures.class_map(labels, names, size),
            "errors": scan_figures.error_map(labels, truth, size),
        }
        for letter, (kind, figure) in zip(letters, maps.items(), strict=True):
            panels[f"({letter}) {name}: {kind}"] = figure
        rows.append((f"{name}: wrong at 15%", f"{first.errors[-1]:.2%}", PAPER_ERRORS[name]))
        curves[name] = first.points / truth.size, first.errors
        if name == "scout":  # it is slow, and has little left to find
            continue
        rest = rehearse(sampler, truth, until=LAST - SHOWN, looks_every=0.01)
        points = np.r_[first.points, first.points[-1] + rest.points]
        curves[name] = points / truth.size, np.r_[first.errors, rest.errors]
        if name == "slads":
            rows.append(("slads: wrong at 35%", f"{rest.errors[-1]:.2%}", "0%"))
            rows.append(("slads: a point", f"{rest.seconds_per_point * 1e6:.0f} µs", "71.5 µs"))
    intensity = found.integrated_intensity.reshape(truth.shape)
    panels["(g) Full raster"] = scan_figures.class_map(truth, names, size)
    panels["(h) By intensity"] = scan_figures.weighted_classes(truth, intensity, names, size)
    panels["(i) Error"] = scan_figures.error_against_share(curves, floor=0.5 / truth.size)
    text = (
        "Samplers rehearsed on the classified full raster, and shown at 15% of its pixels. The "
        "paper has no scout. Its Video S1 shows this run; see Video S2 below for the like."
    )
    return Exhibit("Sampling, Fig. 4", Source.SIMULATED, text, panels, rows)


def _experiment() -> Iterator[Exhibit]:
    with tempfile.TemporaryDirectory() as name, virtual_process(Path(name), ["--seed=1"]) as path:
        plan, scans = load_plan(path), {}
        for rule in ("paper", "audit"):
            changes = {"sampler": "slads", "target_error": "1%", "stop_rule": rule}
            scans[rule] = rs.run_scan(amend(plan, sampling=changes), Path(name) / f"{rule}.h5")
        stopped = scans["audit"]
        points = history.measured_labels(stopped)
        last = rs.resume_scan(stopped.path, until=f"{LAST:.0%}")
        video = scan_video(last, history.moments(last))
    names, size, reference = last.class_names, last.pixel_size_um, last.outcome.reconstruction
    labels, rows = stopped.outcome.reconstruction, []
    for rule, title in (("paper", "The paper's rule"), ("audit", "Audits, the default")):
        scan = scans[rule]
        changed = history.share_wrong(scan.outcome.reconstruction, reference)
        theirs = ("15.8%", "0.41%") if rule == "paper" else ("", "")
        rows += [
            (f"{title}: stopped at", f"{scan.n_measured / scan.n_pixels:.1%}", theirs[0]),
            (f"{title}: unlike the map at 35%", f"{changed:.2%}", theirs[1]),
            (f"{title}: unlike the specimen", f"{scan.true_error:.2%}", ""),
        ]
    yield Exhibit(
        "Sampling, Fig. 5",
        Source.SIMULATED,
        "SLADS scans another powder through the virtual microscope's drivers, to a target of 1%, "
        "and goes on to 35%. The maps show the scan that audits stopped. The paper's own rule "
        "can stop far too soon, while its running mean of the error is still climbing from zero.",
        {
            "(a) Points at the stop": scan_figures.measured_points(*points, names, size),
            "(b) Reconstruction": scan_figures.class_map(labels, names, size),
            "(c) At 35%": scan_figures.class_map(reference, names, size),
            "(d) Difference": scan_figures.error_map(labels, reference, size),
        },
        rows,
    )
    forming = {"Scan": Picture("The scan forming", "", video, WIDTH_PX, "gif")}
    yield Exhibit("Sampling, Video S2", Source.SIMULATED, "The scan of Fig. 5.", forming)
