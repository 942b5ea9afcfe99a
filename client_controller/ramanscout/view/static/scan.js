// A scan's panel: its figures, and while it runs the buttons that steer it.

import { call, Closed } from "./api.js";
import { $, brief, caution, count, element, figure, fill, named, table } from "./dom.js";
import { outline } from "./drawing.js";
import { offer } from "./layers.js";
import { toolSources } from "./map.js";
import { Picture } from "./pictures.js";
import { Plot } from "./plot.js";
import { showLatest } from "./spectra.js";
import { onChange, state, update } from "./state.js";

const POLL_MS = 500;
const errorPlot = new Plot($("#error-plot"));
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const percent = (share) => `${brief(100 * share)}%`;
let live = { serial: 0 };

export async function firstStatus() {
  while (!(live = await call("poll", {}, "Waiting for the scan to begin")).status) await sleep(POLL_MS);
  return live.status;
}

/** Returns when the scan has ended. A page that nobody can see asks for nothing. */
export async function watchScan() {
  startSteering();
  try {
    while (state.running) {
      await sleep(POLL_MS);
      if (!document.hidden) await poll();
    }
  } catch (error) {
    if (!(error instanceof Closed)) throw error;
    update({ running: false, mode: null });
    $("#scan-state").textContent = "No longer connected";
    throw new Error("RamanScout has closed. Its terminal says how the scan ended.");
  }
}

async function poll() {
  const answer = await call("poll", { serial: live.serial });
  if (answer.serial < live.serial || !state.running) return;
  live = answer;
  if (live.status) showStatus(live.status);
  else update();
}

function startSteering() {
  const steer = (action, args) => call(action, args).then(poll);
  const refine = (pixels) => {
    update({ mode: null });
    return steer("refine", { pixels });
  };
  $("#pause").onclick = () => steer(live.paused ? "go_on" : "pause");
  $("#stop").onclick = ({ target, detail }) => {
    if (target.textContent !== "Stop") return detail < 2 && steer("stop");
    target.textContent = "Really stop?";
  };
  $("#stop").onblur = $("#stop").onmouseleave = ({ target }) => (target.textContent = "Stop");
  $("#refine").onclick = () => update({ mode: state.mode === "refining" ? null : "refining" });
  $("#region button").onclick = () => refine([]);
  const hint = "Draw round the region to measure in full. Esc cancels.";
  toolSources.unshift(() => state.mode === "refining" && outline("#ffffff", hint, refine));
  onChange(() => {
    $("#steering").hidden = !state.running;
    $("#pause").textContent = live.paused ? "Go on" : "Pause";
    $("#refine").ariaPressed = state.mode === "refining";
    if (!state.running) return;
    $("#scan-state").textContent = live.stopping ? "Stopping" : live.paused ? "Paused" : "Scanning";
  });
  update();
}

export function showStatus(status) {
  const { reason, region } = status;
  for (const [layer, picture] of Object.entries(status.pictures)) offer(layer, picture);
  if (reason) $("#scan-state").textContent = reason[0].toUpperCase() + reason.slice(1);
  $("#scan-progress").hidden = Boolean(reason);
  $("#scan-progress").value = status.n_measured / (status.n_expected || Infinity);
  $("#resume").hidden = !reason || status.complete;
  fill("#resume", "Every point is kept. To go on: ", element("code", {}, `ramanscout resume ${status.path}`));
  $("#region").hidden = !region;
  $("#region span").textContent = `Refining: ${count(status.n_left_in_region ?? 0)} pixels to go.`;
  showFigures(status);
  showErrors(status);
  const areas = (status.areas ?? []).map((area) => [named(area), area.text, area.interval]);
  fill("#areas", areas.length > 0 && table(["Class", "Area", "95% interval"], areas));
  fill("#notices", status.notices.slice(-20).map(caution));
  update({
    running: !reason,
    mode: reason && state.mode === "refining" ? null : state.mode,
    measured: Picture.mask(status.measured, "#11141a"),
    region: region && !reason ? Picture.mask(region, "#ffffff") : null,
  });
  if (status.latest) showLatest(status.latest);
}

function showFigures(status) {
  const { target, error, reason } = status;
  const bound = error ? `at most ${status.error_bound}` : target && !reason ? "not checked yet" : "not checked";
  fill(
    "#scan-figures",
    figure("Measured", status.share, `${count(status.n_measured)} of ${count(status.n_pixels)}`),
    figure(target ? `Error (target ${percent(target)})` : "Error", error, bound),
    reason
      ? figure("Time taken", status.time_used, "on the instrument")
      : figure("Time left", status.time_left, status.time_left ? `${status.time_used} so far` : "no forecast yet"),
    figure("Time saved", status.time_saved, `of a raster's ${status.raster_time}`),
  );
  $("#scan-figures").dataset.measured = status.n_measured;
}

function showErrors({ estimates, target }) {
  $("#error-part").hidden = !target;
  const floor = (target ?? 0) / 20;
  const [x, value, low, high] = [0, 1, 2, 3].map((at) => estimates.map((row) => Math.max(row[at], floor)));
  const lines = [
    { x, y: low, to: high, colour: "#0072b230" },
    { x, y: x.map(() => target), colour: "#d55e00", dashed: true, name: "target" },
    { x, y: value, colour: "#0072b2", name: "estimate" },
  ];
  errorPlot.show({
    xTitle: "Pixels measured",
    lines: x.length > 1 ? lines : [],
    log: true,
    yText: percent,
    empty: "The scan has not checked itself yet.",
  });
}
