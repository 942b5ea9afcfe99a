// The raw and the processed spectrum of a pixel, and the images of bands dragged on them.

import { call } from "./api.js";
import { $, brief, count, element, fill, onSubmit } from "./dom.js";
import { offer, showAlone } from "./layers.js";
import { centreOf, pixelAt, placeOf, toolSources } from "./map.js";
import { AXIS_TITLES, Plot } from "./plot.js";
import { choices, onChange, state, update } from "./state.js";

const rawPlot = new Plot($("#raw"), (range) => showBand({ range, processed: false }));
const processedPlot = new Plot($("#processed"), (range) => showBand({ range, processed: true }));
let [spectrum, latest, turn] = [null, null, 0];

export function startSpectra() {
  const { axis, axis_unit: unit } = state.file;
  const hint = "Click for a spectrum. Drag to pan, scroll to zoom.";
  toolSources.push(() => ({ hint, click: (point) => pixelAt(point) !== null && inspect(pixelAt(point)) }));
  $("#band-unit").textContent = { "cm-1": "cm⁻¹", nm: "nm", pixel: "px" }[unit];
  [$("#band-low").placeholder, $("#band-high").placeholder] =
    [axis[0], axis.at(-1)].sort((a, b) => a - b).map(Math.round);
  onSubmit("#band-form", () => {
    const range = [$("#band-low").valueAsNumber, $("#band-high").valueAsNumber].sort((a, b) => a - b);
    showBand({ range, processed: $("#band-processed").checked });
  });
  $("#follow").onclick = () => {
    choices.pixel = null;
    showLatest(latest);
  };
  if (choices.band) offerBand(choices.band);
  onChange(render);
}

/** Shows a pixel's spectrum, or the nearest one if it has none. */
export async function inspect(wanted) {
  const [pixel, myTurn] = [nearestMeasured(wanted), ++turn];
  if (pixel === null) return;
  choices.pixel = pixel;
  const found = await call("spectrum", { pixel }, spectrum?.processed ? null : "Preparing the spectra");
  if (myTurn !== turn) return;
  spectrum = { ...found, instead: pixel !== wanted };
  update({ marked: pixel });
}

/** The scan's newest spectrum is shown unless the user has picked one. */
export function showLatest(newest) {
  latest = newest;
  if (choices.pixel !== null || !latest) return;
  spectrum = latest;
  update({ marked: latest.pixel });
}

export function nearestMeasured(pixel) {
  const [{ codes }, [x, y]] = [state.measured, centreOf(pixel)];
  if (codes[pixel]) return pixel;
  let [nearest, least] = [null, Infinity];
  for (let other = codes.indexOf(1); other >= 0; other = codes.indexOf(1, other + 1)) {
    const centre = centreOf(other);
    const distance = Math.hypot(centre[0] - x, centre[1] - y);
    if (distance < least) [nearest, least] = [other, distance];
  }
  return nearest;
}

function offerBand(band) {
  choices.band = band;
  [$("#band-low").value, $("#band-high").value] = band.range.map((end) => +end.toPrecision(5));
  $("#band-processed").checked = band.processed;
  offer("band", { action: "band_image", args: { band: band.range, processed: band.processed } });
}

function showBand(band) {
  offerBand(band);
  update();
  return showAlone("band");
}

function render() {
  const following = state.running && choices.pixel === null;
  $("#follow").hidden = !state.running || following;
  $("#processed-pane").hidden = spectrum === latest;
  if (!spectrum) return;
  const { raw, axis, baseline, processed, fault } = spectrum;
  const xTitle = AXIS_TITLES[state.file.axis_unit];
  const band = (ofProcessed) =>
    choices.layer === "band" && choices.band.processed === ofProcessed ? choices.band.range : null;
  const lines = [{ x: state.file.axis, y: raw, colour: "#1b1f27" }];
  if (baseline) lines.push({ x: axis, y: baseline, colour: "#d55e00", dashed: true, name: "baseline" });
  rawPlot.show({ title: "Raw (counts)", xTitle, lines, band: band(false) });
  processedPlot.show({
    title: "Processed (arbitrary units)",
    xTitle,
    lines: processed ? [{ x: axis, y: processed, colour: "#0072b2" }] : [],
    band: band(true),
    empty: `This spectrum cannot be used: ${fault}.`,
  });
  fill("#spectrum-title", element("b", {}, heading()), remarks().map((remark) => ` · ${remark}`));
  $("#raw").dataset.pixel = spectrum.pixel;
}

function heading() {
  if (spectrum === latest) return "Latest spectrum";
  return spectrum.instead ? "Not measured there. Nearest spectrum" : `Spectrum ${count(spectrum.index)}`;
}

function remarks() {
  const { pixel, exposure_s: exposure, class_name: found } = spectrum;
  const label = state.labels?.nameAt(pixel);
  return [
    state.file.has_grid && placeOf(pixel),
    exposure && `${brief(exposure)} s`,
    found ?? state.picture?.nameAt(pixel),
    label && `labelled ${label}`,
  ].filter(Boolean);
}
