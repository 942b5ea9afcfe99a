// Starts the page. The first image comes before all else.

import { call, Closed, complain } from "./api.js";
import { startClusters } from "./clusters.js";
import { startComponents } from "./components.js";
import { $, brief, count } from "./dom.js";
import { startLabels } from "./labels.js";
import { offer, offered, show } from "./layers.js";
import { pixelAt, startMap } from "./map.js";
import { Picture } from "./pictures.js";
import { firstStatus, showStatus, watchScan } from "./scan.js";
import { inspect, nearestMeasured, startSpectra } from "./spectra.js";
import { choices, choose, onChange, state, update } from "./state.js";
import { startStepping } from "./stepping.js";
import { offerClassImage, startTraining } from "./training.js";
import { startUnderlay } from "./underlay.js";

async function start() {
  const live = (await call("is_live")) ? await firstStatus() : null;
  state.running = Boolean(live) && !live.reason;
  await describe(!state.running);
  startSpectra();
  startMap();
  startTabs();
  if (state.running) showStatus(live);
  else await showStored();
  const wanted = choices.layer ?? (state.file.is_scan ? null : "classes");
  const first = offered().includes(choices.layer) ? choices.layer : offered()[0];
  await show(first).catch(complain);
  const extras = [startUnderlay(), startComponents()].map((it) => it?.catch(complain));
  if (state.running && !(await watchToTheEnd())) return;
  const [rows, cols] = state.file.shape;
  inspect(choices.pixel ?? state.marked ?? nearestMeasured(pixelAt([cols / 2, rows / 2])));
  await startLabels();
  startStepping();
  await startClusters();
  await Promise.all([startTraining(), ...extras]);
  if (choices.layer === first && offered().includes(wanted) && !live) await show(wanted);
  document.body.dataset.ready = true;
}

async function describe(refresh) {
  const file = await call("describe", { refresh }, "Opening");
  Object.assign(state, { file, measured: Picture.mask(file.measured, "#11141a") });
  const size = file.pixel_size_um && [...new Set(file.pixel_size_um.map((side) => brief(side)))].join(" × ");
  const grid = `${file.shape.join(" × ")} pixels${size ? ` of ${size} µm` : ""}`;
  const loose = `${count(file.n_spectra)} spectra without a grid, laid out in order`;
  document.title = `${file.name} · RamanScout`;
  $("#name").textContent = file.name;
  $("#facts").textContent = [
    file.has_grid ? grid : file.n_spectra > 1 ? loose : "one spectrum",
    `${count(file.axis.length)} bands`,
    ...(file.simulated ? ["simulated spectra"] : []),
  ].join(" · ");
  offer("total", { action: "band_image" });
  if (file.has_file_labels) offer("file", { action: "file_labels" });
  if (file.has_model) offerClassImage();
}

async function showStored() {
  if (state.file.is_scan) showStatus(await call("scan_status", {}, "Reading the scan"));
}

/** False if the program ended with its scan, which is no fault. */
async function watchToTheEnd() {
  await watchScan();
  try {
    await describe(true);
    await showStored();
    await show(choices.layer);
    return true;
  } catch (error) {
    if (!(error instanceof Closed)) throw error;
    return false;
  }
}

function startTabs() {
  const tabs = [...$("nav").children];
  $("[data-tab=scan]").hidden = !state.file.is_scan;
  choices.tab ??= state.file.is_scan ? "scan" : "explore";
  for (const tab of tabs) {
    tab.onclick = () => {
      state.mode = null;
      choose({ tab: tab.dataset.tab });
    };
  }
  addEventListener("keydown", ({ key }) => key === "Escape" && update({ mode: null }));
  onChange(() => {
    for (const tab of tabs) {
      const name = tab.dataset.tab;
      tab.ariaSelected = name === choices.tab;
      tab.disabled = state.running && ["label", "train"].includes(name);
      tab.title = tab.disabled ? "Once the scan has ended" : "";
      $(`#${name}-panel`).hidden = name !== choices.tab;
    }
  });
  update();
}

start();
